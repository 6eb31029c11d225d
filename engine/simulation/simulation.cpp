#include "simulation/simulation.hpp"

#include <utility>

#include "cluster/names.hpp"
#include "document/parse.hpp"

namespace nodesmith::simulation {
namespace {

// Takes the place of the object of that name, if there is one.
template <typename Record>
Record replacing(Record record, const Store<Record>& store, bool namespaced) {
  if (namespaced && record.meta.namespace_name.empty()) record.meta.namespace_name = "default";
  if (const auto before = store.find(record.meta.key())) {
    record.meta.uid = before->meta.uid;
    record.meta.created = before->meta.created;
  }
  return record;
}

}  // namespace

Simulation::Simulation(std::uint64_t seed, const std::shared_ptr<const Catalog>& catalog,
                       const ApiResource& node_class)
    : random(seed),
      server(clock, node_class),
      cloud(shared, kubelets, [catalog](const std::string&) { return catalog; }) {}

void Simulation::apply(const std::string& manifests) {
  const Source source = Source::of_text("manifests", manifests);
  parse_objects({&source, 1},
                [this](const Document& document, const ObjectContext&) { apply(document.root()); });
}

void Simulation::apply(Field object) {
  const std::string name = object["kind"].string();
  if (name == "Deployment" || name == "StatefulSet" || name == "ReplicaSet" || name == "Job")
    workloads.apply(object);
  std::size_t at = 0;
  while (at < kKindCount && state().resource(static_cast<Kind>(at)).kind != name) ++at;
  if (at == kKindCount) return;
  const auto kind = static_cast<Kind>(at);
  if (kind == Kind::kPod) {
    PodRecord pod = replacing(decode_pod(object, workloads.specs()), state().pods, /*namespaced=*/true);
    PodSpec spec = *pod.spec;
    spec.pod.shape.namespace_name = pod.meta.namespace_name;
    pod.spec = workloads.share(std::move(spec));
    server.write(std::move(pod));
  } else if (kind == Kind::kNode) {
    server.write(replacing(decode_node(object), state().nodes, /*namespaced=*/false));
  } else if (kind == Kind::kNodeClaim) {
    server.write(replacing(decode_node_claim(object, state().resource(Kind::kNodeClass)), state().node_claims,
                           /*namespaced=*/false));
  } else if (kind == Kind::kPodDisruptionBudget) {
    PdbRecord record = replacing(decode_pdb(object), state().pdbs, /*namespaced=*/true);
    record.budget.namespace_name = record.meta.namespace_name;
    server.write(std::move(record));
  } else {
    server.apply(kind, object);
  }
  // A default in its CRD does this.
  if (name == kwok::kNodeClassResource.kind && kind == Kind::kNodeClass) {
    const auto node_class = state().node_classes.find(object["metadata"]["name"].text());
    if (node_class->conditions.find(condition::kReady) == nullptr)
      server.patch(kind, node_class->meta,
                   R"({"status": {"conditions": [{"type": "Ready", "status": "True"}]}})");
  }
}

void Simulation::start(const controller::Settings& settings, const MakeProvider& make_provider,
                       Telemetry* telemetry) {
  running_.reset();
  running_ = std::make_unique<RunningController>();
  running_->process =
      std::make_unique<Process>(server, clock, faults, random, controller::kinds_to_watch(settings));
  Process& process = *running_->process;
  running_->provider = make_provider ? make_provider(process, process) : cloud.provider(process, process);
  running_->controller = std::make_unique<controller::Controller>(
      settings, process, *running_->provider, process, telemetry != nullptr ? *telemetry : unheard_);
}

void Simulation::stop() {
  constexpr Duration kStep(100);
  constexpr int kMostSteps = 50;
  const auto stopped = std::make_shared<bool>(false);
  running_->controller->stop([stopped] { *stopped = true; });
  for (int step = 0; step < kMostSteps && !*stopped; ++step) run_for(kStep);
  crash();
}

}  // namespace nodesmith::simulation
