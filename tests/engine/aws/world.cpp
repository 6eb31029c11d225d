#include "world.hpp"

#include <algorithm>

#include "catalog/ec2/capacity.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "cluster/names.hpp"

namespace nodesmith::testing {
namespace {

constexpr std::string_view kClassRef =
    "nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}";

}  // namespace

Labels shop_tags() {
  return {{"kubernetes.io/cluster/shop", "owned"},
          {"eks:eks-cluster-name", "shop"},
          {"karpenter.sh/nodepool", "pool"},
          {"karpenter.k8s.aws/ec2nodeclass", "default"}};
}

std::string among(std::string_view key, std::string_view values) {
  return concat("{key: ", key, ", operator: In, values: [", values, "]},");
}

void Transcript::log(LogLevel level, std::string_view /*controller*/, std::string_view message,
                     const LogFields& fields) {
  std::string& line = lines.emplace_back(message);
  for (const auto& [name, value] : fields) {
    if (const auto* text = std::get_if<std::string>(&value)) line += concat(' ', name, '=', *text);
  }
  if (level == LogLevel::kError) errors.push_back(line);
}

AwsWorld::AwsWorld(std::uint64_t seed) : sim(seed, nullptr, aws::kNodeClassResource) {
  settings.api_server.url = "https://shop.example.com";
  api_documents["/version"] = R"({"major": "1", "minor": "32+"})";
  become_cluster("uid-of-shop");
  core.solve.threads = 1;
  core.solve.keep_apart = false;
  sim.server.on_event = [this](const Event& event) { events.push_back(event.reason); };
  aws.on_launch = [this](const FakeInstance& instance) {
    sim.clock.after(sim.random.within({20s, 40s}), [this, id = instance.id] { boot(aws.instances.at(id)); });
  };
  aws.on_terminate = [this](const FakeInstance& instance) { sim.kubelets.silence(instance.id); };
}

void AwsWorld::become_cluster(std::string_view uid) {
  api_documents[kSystemNamespace] = concat(R"({"metadata": {"uid": ")", uid, R"(", "creationTimestamp": ")",
                                           format_time(sim.clock.now()), R"("}})");
}

void AwsWorld::boot(const FakeInstance& instance) {
  if (!instance.is_alive()) return;
  const aws::TypeFacts& facts =
      *std::ranges::find(aws::EmbeddedFacts::get().types(), instance.type, &aws::TypeFacts::name);
  const aws::NodeClass usual{.discovered_memory = real_memory};
  NodeRecord node;
  node.meta.name = instance.id;
  node.meta.labels[label::kHostname] = instance.id;
  node.provider_id = concat("aws:///", instance.zone, '/', instance.id);
  node.taints = {NodeTaint{Taint{std::string(taint_key::kUnregistered), "", TaintEffect::kNoExecute}}};
  node.capacity = aws::capacity_of(facts, usual);
  node.allocatable = aws::allocatable_of(facts, usual, node.capacity);
  sim.server.create(node);
}

void AwsWorld::connect(const std::function<void()>& then) {
  running_.reset();
  running_ = std::make_unique<Running>();
  running_->process = std::make_unique<simulation::Process>(sim.server, sim.clock, sim.faults, sim.random,
                                                            controller::kinds_to_watch(core));
  simulation::Process& process = *running_->process;
  running_->line = std::make_unique<FakeAws::Connection>(aws, process);
  settings.read_api = [this, &process](const std::string& path, const auto& done) {
    process.after(0s, [this, path, done] {
      done(api_documents.contains(path) ? std::optional(api_documents.get(path)) : std::nullopt);
    });
  };
  running_->provider = aws::make_provider(settings, variables, *running_->line, process, process, log);
  running_->provider->connect([this, then](const std::optional<std::string>& why_not) {
    connect_error = why_not.value_or("");
    if (!why_not) then();
  });
}

void AwsWorld::start() {
  connect([this] {
    simulation::Process& process = *running_->process;
    running_->controller =
        std::make_unique<controller::Controller>(core, process, *running_->provider, process, log);
  });
}

void AwsWorld::start_provider() {
  connect([this] { running_->provider->start({.read_only = core.dry_run}); });
  run_for(3s);
}

void AwsWorld::apply_class(std::string_view spec) {
  std::string members(spec);
  const auto add = [&](std::string_view key, std::string_view value) {
    if (spec.find(concat(key, ':')) == std::string_view::npos)
      members = concat(key, ": ", value, ", ", members);
  };
  if (spec.find("instanceProfile:") == std::string_view::npos) add("role", "node");
  add("amiSelectorTerms", "[{alias: al2023@latest}]");
  add("subnetSelectorTerms", "[{tags: {discovery: shop}}]");
  add("securityGroupSelectorTerms", "[{name: nodes}]");
  sim.apply(
      concat("{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: default}, spec: {",
             members, "}}"));
}

void AwsWorld::apply_pool(std::string_view requirements, std::string_view capacity_type) {
  sim.apply(concat(
      "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: pool}, spec: {disruption: "
      "{consolidationPolicy: WhenEmpty, consolidateAfter: 30s, budgets: [{nodes: 100%}]}, template: {spec: {",
      kClassRef, ", requirements: [", requirements, among(label::kCapacityType, capacity_type), "]}}}}"));
}

void AwsWorld::apply_pods(int replicas, std::string_view requests, std::string_view name) {
  sim.apply(concat("{apiVersion: apps/v1, kind: Deployment, metadata: {name: ", name,
                   ", namespace: default}, spec: {replicas: ", replicas,
                   ", selector: {matchLabels: {app: ", name, "}}, template: {metadata: {labels: {app: ", name,
                   "}}, spec: {containers: [{name: main, resources: {requests: {", requests, "}}}]}}}}"));
}

void AwsWorld::add_node_claim(const std::string& name, std::string_view requirements, std::string_view rest) {
  sim.apply(concat("{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: ", name,
                   ", finalizers: [karpenter.sh/termination], labels: {karpenter.sh/nodepool: pool, team: a, "
                   "node-restriction.kubernetes.io/secure: a}}, spec: {",
                   kClassRef, ", requirements: [", requirements, "], ", rest, "}}"));
}

AwsWorld::Answer AwsWorld::begin_launch(const std::string& claim) const {
  auto answer = std::make_shared<Answer::element_type>();
  provider().launch(*sim.state().node_claims.find(claim),
                    [answer](ProviderResult<Machine> result) { *answer = std::move(result); });
  return answer;
}

ProviderResult<Machine> AwsWorld::launch(std::string_view requirements, std::string_view rest) {
  if (sim.state().node_classes.size() == 0) apply_class();
  if (!is_running()) start_provider();
  const std::string name = concat("claim-", ++node_claims_made_);
  add_node_claim(name, requirements, rest);
  run_for(2s);
  const Answer answer = begin_launch(name);
  for (int second = 0; second < 600 && !*answer; ++second) run_for(1s);
  return answer->value();
}

Field AwsWorld::node_class() const { return sim.state().node_classes.find("default")->document->root(); }

std::string AwsWorld::condition(std::string_view type) const {
  const Condition* found = sim.state().node_classes.find("default")->conditions.find(type);
  if (found == nullptr) return "absent";
  return found->status == Truth::kTrue
             ? "True"
             : concat(name_of(found->status), ' ', found->reason, ": ", found->message);
}

std::vector<NodeClaimRecord> AwsWorld::node_claims() const {
  std::vector<NodeClaimRecord> all;
  for (const auto& claim : sim.state().node_claims.all()) all.push_back(*claim);
  return all;
}

std::vector<std::string> AwsWorld::running_types() const {
  std::vector<std::string> types;
  for (const FakeInstance& instance : aws.alive()) types.push_back(instance.type);
  std::ranges::sort(types);
  return types;
}

std::vector<std::string> AwsWorld::offered_types() const {
  std::vector<std::string> types;
  const std::vector<AwsRequest> fleets = aws.sent("CreateFleet");
  for (const auto& [name, value] : fleets.at(fleets.size() - 1).fields) {
    if (name.ends_with(".InstanceType")) types.push_back(value);
  }
  return types;
}

int AwsWorld::running_pods() const {
  return static_cast<int>(std::ranges::count_if(sim.state().pods.all(), [](const auto& pod) {
    return pod->phase == PodPhase::kRunning && !pod->meta.deleted;
  }));
}

const InstanceType& AwsWorld::type(std::string_view name) {
  catalog_ = provider().catalog("default");
  if (!catalog_) throw std::runtime_error("there is no catalog: " + condition("Ready"));
  return catalog_->types.at(std::ranges::find(catalog_->types, name, &InstanceType::name) -
                            catalog_->types.begin());
}

const AwsRequest& AwsWorld::template_of(const Machine& machine) const {
  const std::string& id = machine.ref.provider_id;
  return aws.templates.at(aws.instances.at(id.substr(id.rfind('/') + 1)).template_name);
}

}  // namespace nodesmith::testing
