#include "manifests/custom/custom_objects.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "document/limits.hpp"
#include "document/scalars.hpp"
#include "manifests/custom/definitions.hpp"
#include "manifests/custom/expressions.hpp"

namespace nodesmith {
namespace {

using PodSets = std::map<std::string, WorkloadObject>;  // By name.

bool has_sign_of_pods(Field field, int depth) {  // NOLINT(misc-no-recursion)
  constexpr auto kSigns = std::to_array<std::string_view>(
      {"replicas", "replicaCount", "instances", "image", "podTemplate", "podSpec", "nodeSets", "tolerations",
       "clusterSize", "chart", "workloadRef"});
  // A label may have any key, and a rate limit counts requests too.
  if (depth == 0 || (!field.is_map() && !field.is_list()) || lower_case(field.key()).ends_with("labels"))
    return false;
  for (const Field child : field.is_map() ? field.entries() : field.items()) {
    const bool is_part = child.is_map() && (child.key() == "requests" || child.key() == "container");
    if (is_part || std::ranges::find(kSigns, child.key()) != kSigns.end() ||
        has_sign_of_pods(child, depth - 1))
      return true;
  }
  return false;
}

// Whether a custom resource looks like something that an operator turns into pods.
bool describes_pods(Field root) { return has_sign_of_pods(root["spec"], 6) || holds_containers(root); }

bool has_pod_sets(Field definition) { return !definition["podSets"].items().empty(); }

// Evaluates a definition for one object.
class PodSetReader {
 public:
  PodSetReader(const WorkloadKey& key, CustomObject& custom, Inventory& inventory, std::int64_t& computed,
               Notices& notices)
      : custom_(custom),
        object_{custom.document.root(), "", name_of(key.kind), key.name, custom.origin},
        inventory_(inventory),
        notices_(notices),
        evaluator_(object_.root, key.name.namespace_name, inventory, computed) {}

  PodSets read(Field definition) && {
    evaluator_.set_all(definition["let"]);
    stopped_ = object_.is_deleting() || evaluator_.evaluate(definition["stopped"]).is_true();
    if (!stopped_) custom_.omitted = printable(evaluator_.evaluate(definition["omitted"]).text, 300);
    for (const Field pod_set : definition["podSets"].items()) add_each(pod_set);
    apply_written_counts();
    return std::move(sets_);
  }

 private:
  void add_each(Field pod_set) {
    const std::size_t outer = evaluator_.variable_count();
    if (!pod_set["forEach"]) add(pod_set, "");
    Datum list = evaluator_.evaluate(pod_set["forEach"]);
    if (!list.text.empty()) list.to_document(object_.root).root().fail_expecting("a list or a map");
    for (std::size_t at = 0; at < list.children.size(); ++at) {
      const std::string key = list.is_map() ? list.children[at].key : std::to_string(at);
      evaluator_.set("key", Datum::of_text(key));
      evaluator_.set("item", std::move(list.children[at]));
      add(pod_set, printable(lower_case(key)));
      evaluator_.keep_variables(outer);
    }
    evaluator_.keep_variables(outer);
  }

  // What `read` makes of an expression's value.
  auto value_of(Field expression, const auto& read) {
    const Datum value = evaluator_.evaluate(expression);
    const Document document = value.to_document(object_.root);
    return read(document.root());
  }

  std::optional<std::int64_t> count_of(Field expression) {
    return value_of(expression, [](Field count) {
      return count ? std::optional<std::int64_t>(read_pod_count(count, 0)) : std::nullopt;
    });
  }

  void add(Field pod_set, const std::string& default_name) {
    evaluator_.set_all(pod_set["let"]);
    if (pod_set["if"] && !evaluator_.evaluate(pod_set["if"]).is_true()) return;
    std::string name = value_of(pod_set["name"], [&](Field text) { return text.string_or(default_name); });
    if (std::ssize(sets_) == limit::kPodSets)
      object_.root.fail(concat("has more sets of pods than the limit of ", limit::kPodSets));
    std::ranges::replace_if(name, [](char c) { return c == '/' || c == ',' || c == ' '; }, '-');
    while (sets_.contains(name)) name += concat(name.empty() ? "" : "-", sets_.size());
    WorkloadObject set{
        .origin = custom_.origin, .owner = custom_.owner, .from_cluster = custom_.from_cluster};
    set.per_node = evaluator_.evaluate(pod_set["perNode"]).is_true();
    set.replicas_are_gangs = evaluator_.evaluate(pod_set["gang"]).is_true();
    set.is_scheduled = evaluator_.evaluate(pod_set["scheduled"]).is_true();
    set.is_scale_target =
        !stopped_ && (!pod_set["scaleTarget"] || evaluator_.evaluate(pod_set["scaleTarget"]).is_true());
    if (!stopped_) read_counts(pod_set, set);
    if (const Datum reference = evaluator_.evaluate(pod_set["workloadRef"])) {
      if (!borrow_template(reference.to_document(object_.root).root(), set)) return;
    } else {
      read_template(pod_set, set);
    }
    value_of(pod_set["selector"], [&](Field selector) {
      if (selector) set.selector = read_label_selector(selector, notices_);
    });
    if (set.selector && set.selector->empty()) set.selector.reset();
    sets_.emplace(std::move(name), std::move(set));
  }

  void read_counts(Field pod_set, WorkloadObject& set) {
    const std::int64_t each = set.pods_per_replica = count_of(pod_set["podsPerReplica"]).value_or(1);
    const auto least = count_of(pod_set["minReplicas"]);
    const auto replicas = count_of(pod_set["replicas"]);
    set.replicas = each * replicas.value_or(least.value_or(1));
    set.leaves_count_open = !replicas && pod_set["replicas"];
    if (!least) return;
    set.bounds = {*least * each};
    value_of(pod_set["maxReplicas"], [&](Field most) {
      if (most) set.bounds->most = std::max<std::int64_t>(most.int_or(0, 0), *least) * each;
    });
  }

  void read_template(Field pod_set, WorkloadObject& set) {
    const Field expression = pod_set["template"];
    Datum pod = evaluator_.evaluate(expression);
    if (!pod) {
      const bool is_own = is_path(expression) && expression.text().starts_with("$.");
      throw InputError(object_.origin.location(object_.kind, object_.name,
                                               std::string(is_own ? expression.text().substr(2) : "")),
                       is_own ? "is missing" : "lacks a pod template");
    }
    if (Datum labels = evaluator_.evaluate(pod_set["labels"]); !labels.is_empty() && pod.is_map()) {
      set.selector = Requirements::equal_to(read_labels(labels.to_document(object_.root).root()));
      Datum metadata{Document::Type::kMap};
      metadata.add(std::move(labels), "labels");
      Datum patch{Document::Type::kMap};
      patch.add(std::move(metadata), "metadata");
      pod.merge(std::move(patch));
    }
    const Document document = pod.to_document(object_.root);
    check_entry_counts(document);
    PodTemplate read = value_of(pod_set["volumeClaimTemplates"], [&](Field claims) {
      return read_workload_template(document.root(), object_, claims, notices_);
    });
    read.shape.runs_to_completion |= evaluator_.evaluate(pod_set["runsToCompletion"]).is_true();
    set.pod = inventory_.keep(std::move(read));
    set.eviction = read_template_eviction_terms(document.root());
    set.template_json = to_json(document.root());
  }

  // As Argo Rollouts does, which may also scale the other workload down.
  bool borrow_template(Field reference, WorkloadObject& set) {
    const WorkloadKey key{WorkloadKind(reference["kind"].string()),
                          {object_.name.namespace_name, reference["name"].string()}};
    const auto source = inventory_.workloads.find(key);
    if (source == inventory_.workloads.end() || key.kind.is_custom()) {
      custom_.omitted = concat("takes its pod template from ", title_of(name_of(key.kind), key.name),
                               ", which is not in the input");
      return false;
    }
    WorkloadObject& other = source->second;
    set.pod = other.pod;
    set.selector = other.selector;
    set.eviction = other.eviction;
    set.template_source = key;
    if (reference["scaleDown"].text_or("never") != "never" && !other.from_cluster) {
      other.replicas = 0;
      other.leaves_count_open = false;
    }
    return true;
  }

  void apply_written_counts() {
    const Field annotation = object_.annotation(kReplicasAnnotation);
    if (!annotation) return;
    for (const std::string_view entry : split(annotation.text(), ',')) {
      const std::size_t equals = entry.rfind('=');
      const auto set =
          sets_.find(std::string(equals == std::string_view::npos ? "" : entry.substr(0, equals)));
      const std::int64_t count = parse_integer(entry.substr(equals + 1)).value_or(-1);
      if (count < 0 || count > limit::kPods)
        annotation.fail_expecting("a number of pods, or a list such as head=1,workers=8");
      if (set == sets_.end()) continue;
      set->second.replicas = count;
      set->second.has_started = true;
    }
  }

  CustomObject& custom_;
  Object object_;
  Inventory& inventory_;
  Notices& notices_;
  ExpressionEvaluator evaluator_;
  bool stopped_ = false;  // It is suspended, has ended or is being deleted.
  PodSets sets_;
};

void keep_edits(const WorkloadObject& before, WorkloadObject& set, Inventory& inventory) {
  if (before.pinned || before.has_started) {
    std::tie(set.replicas, set.pinned, set.has_started) =
        std::tie(before.replicas, before.pinned, before.has_started);
  }
  if (before.pod->shape.ratio == set.pod->shape.ratio || set.template_source) return;
  PodTemplate pod = *set.pod;
  pod.shape.ratio = before.pod->shape.ratio;
  set.pod = inventory.keep(std::move(pod));
}

PodSets read_pod_sets(const WorkloadKey& key, CustomObject& custom, std::optional<Field> definition,
                      Inventory& inventory, std::int64_t& computed, Notices& notices) {
  custom.omitted.clear();
  if (!definition) {
    if (describes_pods(custom.document.root()))
      custom.omitted = "only an operator would create its pods, and no WorkloadDefinition describes them";
    return {};
  }
  if (!has_pod_sets(*definition) && !(*definition)["omitted"]) return {};
  try {
    return PodSetReader(key, custom, inventory, computed, notices).read(*definition);
  } catch (const InputError& error) {
    // A cluster may hold an object that its operator refuses, and whoever plans may be unable to mend it.
    if (!custom.from_cluster) throw;
    notices.warn("custom resources that cannot be read", error.location(),
                 error.complaint() + "; only the pods that exist count");
    custom.omitted = concat("cannot be read: ", error.location().field, ": ", error.complaint());
    return {};
  }
}

}  // namespace

// The suffix alone does not tell, since Spark's operator has it too.
bool may_have_operator(std::string_view group) {
  constexpr std::string_view kSuffix = ".k8s.io";
  constexpr auto kOwnGroups = std::to_array<std::string_view>(
      {"admissionregistration", "apiextensions", "apiregistration", "apiserver", "authorization",
       "autoscaling", "certificates", "config", "coordination", "discovery", "events", "networking", "node",
       "resource", "scheduling", "storage"});
  if (!group.ends_with(kSuffix)) return group.find('.') != std::string_view::npos && group != "karpenter.sh";
  group.remove_suffix(kSuffix.size());
  return std::ranges::find(kOwnGroups, group.substr(group.rfind('.') + 1)) == kOwnGroups.end();
}

bool holds_containers(Field field) {  // NOLINT(misc-no-recursion): nesting is limited.
  if (!field.is_map() && !field.is_list()) return false;
  for (const Field child : field.is_map() ? field.entries() : field.items()) {
    if ((child.key() == "containers" && child.is_list()) ||
        (child.key() != "status" && holds_containers(child)))
      return true;
  }
  return false;
}

bool may_make_pods(const Object& object) {
  const Field* definition = find_in(built_in_definitions(), WorkloadKind(object.group, object.kind));
  return definition != nullptr ? has_pod_sets(*definition) || (*definition)["omitted"]
                               : describes_pods(object.root);
}

void read_custom_object(const Object& object, Inventory& inventory, Notices& /*notices*/) {
  CustomObject custom{.origin = object.origin, .from_cluster = object.is_from_cluster()};
  try {
    custom.owner = object.owner();
  } catch (const InputError&) {
    custom.owner = {};  // Whatever is wrong with an object that may well be skipped does not matter.
  }
  if (object.kind == "CronJob") object.spec().required();
  if (!object.spec() && custom.owner.kind.empty() && !holds_containers(object.root)) return;
  custom.document = object.root.copy();
  inventory.custom_objects[{WorkloadKind(object.group, object.kind), object.name}] = std::move(custom);
}

std::set<WorkloadKey> add_pod_sets(Inventory& inventory, const std::set<WorkloadKey>& new_objects,
                                   Notices& notices) {
  std::set<WorkloadKey> planned;
  std::int64_t computed = 0;
  Notices ignored;
  for (auto& [key, custom] : inventory.custom_objects) {
    const bool is_new = new_objects.contains(key);
    const std::optional<Field> definition = definition_of(key.kind, inventory);
    if (definition && has_pod_sets(*definition)) planned.insert(key);
    PodSets sets = read_pod_sets(key, custom, definition, inventory, computed, is_new ? notices : ignored);
    const auto earlier = pod_sets_of(inventory, key.kind, key.name);
    for (const auto& [set_key, before] : earlier) {
      if (const auto set = sets.find(set_key.pod_set); !is_new && set != sets.end())
        keep_edits(before, set->second, inventory);
    }
    inventory.workloads.erase(earlier.begin(), earlier.end());
    for (auto& [name, set] : sets) inventory.workloads[{key.kind, key.name, name}] = std::move(set);
  }
  return planned;
}

}  // namespace nodesmith
