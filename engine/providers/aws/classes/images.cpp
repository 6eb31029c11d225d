#include "providers/aws/classes/images.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "providers/aws/account/types.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;
using enum ImageVariant;

// A new release under `latest` drifts every node, so it is looked for only daily.
constexpr Duration kAliasLifetime = 24h;
constexpr Duration kParameterLifetime = 5min;

// An SSM parameter that holds an image's id.
struct ImageParameter {
  std::string parameter;
  std::vector<ImageVariant> variants;
};

std::vector<ImageParameter> al2023_parameters(const std::string& kubernetes, const std::string& version) {
  std::vector<ImageParameter> sources;
  for (const auto& [arch, name, variant] :
       {std::tuple("x86_64", "standard", kStandard), std::tuple("x86_64", "nvidia", kNvidia),
        std::tuple("x86_64", "neuron", kNeuron), std::tuple("arm64", "standard", kStandard),
        std::tuple("arm64", "nvidia", kNvidia)}) {
    const std::string release = version == "latest" ? "recommended"
                                                    : concat("amazon-eks-node-al2023-", arch, '-', name, '-',
                                                             kubernetes, '-', version);
    sources.push_back({concat("/aws/service/eks/optimized-ami/", kubernetes, "/amazon-linux-2023/", arch, '/',
                              name, '/', release, "/image_id"),
                       {variant}});
  }
  return sources;
}

std::vector<ImageParameter> al2_parameters(const std::string& kubernetes, const std::string& version) {
  const auto path = [&](std::string_view kind) {
    const std::string release =
        version == "latest" ? "recommended" : concat("amazon-eks", kind, "-node-", kubernetes, '-', version);
    return concat("/aws/service/eks/optimized-ami/", kubernetes, "/amazon-linux-2", kind, '/', release,
                  "/image_id");
  };
  return {{path(""), {kStandard}}, {path("-arm64"), {kStandard}}, {path("-gpu"), {kNvidia, kNeuron}}};
}

std::vector<ImageParameter> bottlerocket_parameters(const std::string& kubernetes,
                                                    const std::string& version) {
  const auto path = [&](std::string_view kind) {
    return concat("/aws/service/bottlerocket/aws-k8s-", kubernetes, kind, '/',
                  version.substr(version.starts_with('v') ? 1 : 0), "/image_id");
  };
  return {{path("/x86_64"), {kStandard, kNeuron}},
          {path("/arm64"), {kStandard}},
          {path("-nvidia/x86_64"), {kNvidia}},
          {path("-nvidia/arm64"), {kNvidia}}};
}

std::vector<ImageParameter> parameters_of_alias(Field alias, const std::string& kubernetes) {
  const std::string text = text_of(alias);
  const std::string family = text.substr(0, text.find('@'));
  const std::string version = text.substr(std::min(family.size() + 1, text.size()));
  const std::int64_t minor = parse_integer(kubernetes.substr(kubernetes.find('.') + 1)).value_or(0);
  const bool windows = family == "windows2019" || family == "windows2022" || family == "windows2025";
  if (version.empty() || !(windows || family == "al2023" || family == "al2" || family == "bottlerocket")) {
    alias.fail(concat(json_string(text),
                      " is not a known alias: expected al2023, al2, bottlerocket, windows2019, "
                      "windows2022 or windows2025, and a version, as in al2023@latest"));
  }
  if (family == "al2" && minor >= 33) alias.fail("EKS has no AL2 images from Kubernetes 1.33 on; use al2023");
  if (family == "windows2025" && minor < 35) alias.fail("Windows Server 2025 needs Kubernetes 1.35 or later");
  if (windows && version != "latest") alias.fail("a Windows alias can only have the version `latest`");
  if (family == "al2023") return al2023_parameters(kubernetes, version);
  if (family == "al2") return al2_parameters(kubernetes, version);
  if (!windows) return bottlerocket_parameters(kubernetes, version);
  return {{concat("/aws/service/ami-windows-latest/Windows_Server-", family.substr(family.size() - 4),
                  "-English-Core-EKS_Optimized-", kubernetes, "/image_id"),
           {kAny}}};
}

AwsCall describe_images() {
  return AwsCall{Service::kEc2, "DescribeImages", {{"IncludeDeprecated", "true"}, {"MaxResults", "1000"}}}
      .filter("state", "available");
}

AwsCall call_for(Field term) {
  if (!term["name"] && term["tags"].entries().empty())
    term.fail("needs an alias, id, name, tags or ssmParameter");
  AwsCall call = describe_images();
  filter_by_tags(call, term["tags"]);
  if (term["name"]) call.filter("name", text_of(term["name"]));
  // Anyone can publish an image under any name.
  if (term["owner"] || term["name"]) {
    add_list(
        call.parameters, "Owner",
        term["owner"] ? std::vector{text_of(term["owner"])} : std::vector<std::string>{"self", "amazon"});
  }
  return call;
}

bool is_deprecated(Field image, Time now) {
  return parse_time(image["deprecationTime"].text_or("")).value_or(Time::max()) <= now;
}

struct ImageCandidate {
  Image image;
  std::string created;

  [[nodiscard]] auto rank() const { return std::tuple(!image.deprecated, created, image.name, image.id); }
};

}  // namespace

std::string keep_images_value(const AwsContext& context, const Ec2Class& node_class) {
  if (node_class.error || !node_class.alias().ends_with("@latest") || node_class.status.images.empty())
    return "";
  return concat(context.facts.version, ',', format_time(context.clock.now() + kAliasLifetime));
}

bool keeps_images(const AwsContext& context, const Ec2Class& node_class) {
  const std::string written = node_class.record->meta.annotations.get(annotation::kKeepImages);
  const std::vector<std::string_view> parts = split(written, ',');
  return parts.size() == 2 && parts[0] == context.facts.version &&
         context.clock.now() < parse_time(parts[1]).value_or(Time()) &&
         !keep_images_value(context, node_class).empty();
}

struct ImageFinder::ImageSearch {
  std::vector<ImageParameter> sources;
  std::vector<AwsCall> calls;
  std::map<std::string, std::vector<ImageVariant>> variants_by_id;
  Requirements system;  // What every image requires.
  std::map<Requirements, ImageCandidate> best;

  void consider(Field item, Time now) {
    const std::string arch = architecture_named(item["architecture"].text_or(""));
    if (arch.empty()) return;
    ImageCandidate candidate{Image{text_of(item["imageId"]), text_of(item["name"]), is_deprecated(item, now)},
                             text_of(item["creationDate"])};
    const auto known = variants_by_id.find(candidate.image.id);
    for (const ImageVariant variant : known != variants_by_id.end() ? known->second : std::vector{kAny}) {
      candidate.image.runs_on = image_requirements(arch, variant);
      candidate.image.runs_on.add(system);
      const auto [at, is_first] = best.emplace(candidate.image.runs_on, candidate);
      if (!is_first && candidate.rank() > at->second.rank()) at->second = candidate;
    }
  }

  [[nodiscard]] std::vector<Image> newest_first() const {
    std::vector<ImageCandidate> chosen;
    chosen.reserve(best.size());
    for (const auto& [requirements, candidate] : best) chosen.push_back(candidate);
    std::ranges::stable_sort(chosen, [](const ImageCandidate& a, const ImageCandidate& b) {
      return std::tie(b.created, a.image.id) < std::tie(a.created, b.image.id);
    });
    std::vector<Image> images;
    images.reserve(chosen.size());
    for (ImageCandidate& candidate : chosen) images.push_back(std::move(candidate.image));
    return images;
  }
};

void ImageFinder::find(const Ec2Class& node_class, const Found<Image>& done) {
  auto search = std::make_shared<ImageSearch>();
  const bool by_alias = !node_class.alias().empty();
  if (by_alias && context_.facts.version.empty())
    return done(Error{.message = "the cluster's Kubernetes version is not known yet"}, {});
  for (const Field term : node_class.spec()["amiSelectorTerms"].items()) {
    if (term["alias"]) {
      search->sources = parameters_of_alias(term["alias"], context_.facts.version);
    } else if (term["id"]) {
      search->variants_by_id[text_of(term["id"])] = {kAny};
    } else if (term["ssmParameter"]) {
      search->sources.push_back({text_of(term["ssmParameter"]), {kAny}});
    } else {
      search->calls.push_back(call_for(term));
    }
  }
  if (by_alias && is_windows(node_class.model.family)) {
    const Requirements labels = labels_of({.arch = "amd64"}, node_class.model.family);
    for (const std::string_view key : {label::kOs, label::kWindowsBuild})
      search->system.add(key, *labels.find(key));
  }
  // A parameter that fails for any reason but its absence fails the search: a partial set would drift nodes.
  Join parameters([=, this](const Outcome& error) { error ? done(error, {}) : describe(search, done); });
  for (const ImageParameter& source : search->sources)
    read_parameter(source.parameter, by_alias ? kAliasLifetime : kParameterLifetime, parameters.part());
}

void ImageFinder::read_parameter(const std::string& name, Duration lifetime, const Completion& done) {
  if (parameters_[name].stale > context_.clock.now()) return done(std::nullopt);
  context_.client.fetch<std::string>(
      {Service::kSsm, "GetParameter", {{"Name", json_string(name)}}},
      [](Field reply, std::string& value) { value = text_of(reply["Parameter"]["Value"]); },
      [=, this](const Outcome& error, const std::string& value) {
        if (error && error->code != "ParameterNotFound") return done(error);
        const bool is_image = value.starts_with("ami-");
        parameters_[name] = {is_image ? value : "", context_.clock.now() + (is_image ? lifetime : 0s)};
        done(std::nullopt);
      });
}

void ImageFinder::describe(const std::shared_ptr<ImageSearch>& search, const Found<Image>& done) {
  for (const auto& [parameter, variants] : search->sources) {
    const std::string& id = parameters_[parameter].value;
    if (id.empty()) continue;
    std::vector<ImageVariant>& all = search->variants_by_id[id];
    all.insert(all.end(), variants.begin(), variants.end());
  }
  std::vector<std::string> ids;
  for (const auto& [id, variants] : search->variants_by_id) ids.push_back(id);
  if (!ids.empty()) search->calls.push_back(describe_images().filter("image-id", ids));

  Join all([=, this](const Outcome& error) {
    const std::vector<Image> images = search->newest_first();
    // A parameter whose image was withdrawn has likely moved on.
    for (const ImageParameter& source : search->sources) {
      CachedParameter& parameter = parameters_[source.parameter];
      const auto image = std::ranges::find(images, parameter.value, &Image::id);
      if (!error && (image == images.end() || image->deprecated))
        parameter.stale = std::min(parameter.stale, context_.clock.now() + kParameterLifetime);
    }
    done(error, images);
  });
  const Reader read = [search, now = context_.clock.now()](Field page) {
    for (const Field item : page["imagesSet"].items()) search->consider(item, now);
  };
  for (const AwsCall& call : search->calls) context_.client.send(call, read, all.part());
}

void ImageFinder::are_current(const std::vector<Image>& images,
                              const std::function<void(const Outcome&, bool)>& done) {
  using Ids = std::set<std::string>;
  Ids wanted;
  for (const Image& image : images) wanted.insert(image.id);
  if (wanted.empty()) return done(std::nullopt, false);
  context_.client.fetch<Ids>(
      describe_images().filter("image-id", std::vector(wanted.begin(), wanted.end())),
      [now = context_.clock.now()](Field page, Ids& current) {
        for (const Field item : page["imagesSet"].items()) {
          if (!is_deprecated(item, now)) current.insert(text_of(item["imageId"]));
        }
      },
      [wanted, done](const Outcome& error, const Ids& current) { done(error, current == wanted); });
}

std::string ImageFinder::explain_none(const Ec2Class& node_class) const {
  if (node_class.alias().empty()) return "spec.amiSelectorTerms match no available x86_64 or arm64 AMI";
  const Field term = *node_class.spec()["amiSelectorTerms"].items().begin();
  const std::string example =
      term["alias"] ? parameters_of_alias(term["alias"], context_.facts.version).front().parameter : "";
  return concat("the alias ", node_class.alias(), " has no AMI for Kubernetes ", context_.facts.version,
                " in ", context_.client.region(), "; looked in SSM parameters such as ", example);
}

}  // namespace nodesmith::aws
