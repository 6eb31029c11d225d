#include "programs/controller/options.hpp"

#include <algorithm>
#include <limits>
#include <random>
#include <ranges>

#include "base/text.hpp"
#include "document/parse.hpp"
#include "document/scalars.hpp"
#include "manifests/objects/kinds.hpp"

namespace nodesmith::program {
namespace {

using controller::PodPlacement;

constexpr const char* kKarpenterLease = "karpenter-leader-election";
constexpr int kHighestPort = 65535;
constexpr int kMost = std::numeric_limits<int>::max();

void read_gates(const std::string& text, ProgramOptions& options) {
  controller::FeatureGates& gates = options.settings.gates;
  const SortedMap<bool*> known{{"CapacityBuffer", &gates.capacity_buffer},
                               {"NodeOverlay", &gates.node_overlay},
                               {"NodeRepair", &gates.node_repair},
                               {"ReservedCapacity", &gates.reserved_capacity},
                               {"SpotToSpotConsolidation", &gates.spot_to_spot},
                               {"StaticCapacity", &gates.static_capacity}};
  for (const std::string& entry : split_at_commas(text)) {
    const std::size_t sign = entry.find('=');
    if (sign == std::string::npos)
      throw std::invalid_argument("a list such as NodeRepair=true,NodeOverlay=false");
    const std::string name(trimmed(entry.substr(0, sign)));
    const bool on = read_boolean(std::string(trimmed(entry.substr(sign + 1))));
    if (bool* gate = known.get(name)) {
      *gate = on;
    } else if (const std::string hint = suggestion(name, std::views::keys(known)); !hint.empty()) {
      throw InputError({}, concat(in_quotes(name), " is no feature gate", hint));
    } else {
      // Other versions of Karpenter have other gates, and their charts list them all.
      options.remarks.push_back(concat("ignoring the unknown feature gate ", in_quotes(name)));
    }
  }
}

void read_spreads_from(const std::string& path, ProgramOptions& options) {
  const std::vector<Document> documents = parse_documents(Source::of_path(path));
  if (documents.size() > 1) documents[1].root().fail("a scheduler configuration is a single document");
  Notices notices;
  if (!documents.empty()) options.default_spreads = read_scheduler_config(documents[0].root(), notices);
  // An unknown field is most likely a typo, which would leave pods unspread.
  if (const auto list = notices.list(); !list.empty()) throw InputError(list[0].location, list[0].text);
  options.settings.default_spreads = !options.default_spreads.empty();
}

std::vector<FlagSpec> planning_flags(ProgramOptions& options) {
  controller::Settings& settings = options.settings;
  SolveOptions& solve = settings.solve;
  return {
      {"pod-placement", "bind|scheduler", "bind", "Who puts planned pods on new nodes",
       word_into<PodPlacement>(settings.placement, {"bind", "scheduler"})},
      {"hold-timeout", "TIME", format_duration(settings.hold_timeout),
       "How long a Ready node may wait for its planned pods", duration_into(settings.hold_timeout)},
      {"ignore-dra-requests", "", "false", "Launch no node for a pod with a resource claim, and move none",
       boolean_into(settings.ignores_resource_claims)},
      {"keep-apart", "", "true", "Keep at most half of a workload's replicas on one node or in one zone",
       boolean_into(solve.keep_apart)},
      {"headroom", "PERCENT", "0", "Leave this share of each node's CPU and memory free",
       percentage_into(solve.headroom_percent)},
      {"node-cost", "PRICE", "0", "An hourly cost of each node on top of its price",
       number_into(solve.node_cost)},
      {"min-saving", "PERCENT", "5", "The share of the removed nodes' price that a consolidation must save",
       percentage_into(settings.policy.min_saving_percent)},
      {"eviction-cost", "TIME", format_duration(settings.policy.eviction_cost),
       "An eviction counts for as much as running an average pod for so long",
       duration_into(settings.policy.eviction_cost)},
      {"steering", "", "true", "Steer scale-downs and new pods, so that nodes empty themselves",
       boolean_into(settings.policy.steering)},
      {"surge", "", "", "Start the successor of a Deployment's lone replica before evicting it",
       boolean_into(settings.surge)},
      {"evict-jobs", "", "", "Let consolidation evict the pods of running Jobs",
       boolean_into(settings.policy.evict_jobs)},
      {"evict-ownerless-pods", "", "", "Let consolidation evict pods that nothing will make again",
       boolean_into(settings.policy.evict_ownerless_pods)},
      {"batch-idle-duration", "TIME", format_duration(settings.batch_idle),
       "Plan once no new pod has come for so long", duration_into(settings.batch_idle)},
      {"batch-max-duration", "TIME", format_duration(settings.batch_max),
       "Plan at the latest so long after the first pod", duration_into(settings.batch_max)},
      {"preference-policy", "Respect|Ignore", "Respect", "Whether the pods' preferences count",
       word_into<PreferencePolicy>(solve.preference_policy, {"Respect", "Ignore"})},
      {"min-values-policy", "Strict|BestEffort", "Strict", "Whether minValues may be relaxed",
       word_into<MinValuesPolicy>(solve.min_values_policy, {"Strict", "BestEffort"})},
      {"scheduler-config", "FILE", "", "Default topology spread constraints",
       [&options](const std::string& path) { read_spreads_from(path, options); }},
      {"feature-gates", "NAME=BOOL,...", "",
       "ReservedCapacity (on), CapacityBuffer, NodeOverlay, NodeRepair, SpotToSpotConsolidation, "
       "StaticCapacity",
       [&options](const std::string& text) { read_gates(text, options); }},
      {"cpu-requests", "MILLICORES", "1000", "The solver gets one thread for each core of this",
       [&solve](const std::string& text) {
         solve.threads =
             static_cast<int>(std::max<std::int64_t>(1, (read_integer(text, -kMost, kMost) + 999) / 1000));
       }},
  };
}

std::vector<FlagSpec> cluster_flags(ProgramOptions& options) {
  return {
      {"kubeconfig", "FILE", "", "In place of KUBECONFIG, the pod's service account or ~/.kube/config",
       text_into(options.cluster.kubeconfig), /*has_variable=*/false},
      {"context", "NAME", "", "In place of the kubeconfig's current one", text_into(options.cluster.context),
       /*has_variable=*/false},
      {"kube-client-qps", "N", "200", "Requests a second to the API server",
       integer_into(options.requests_per_second, 1, kMost)},
      {"kube-client-burst", "N", "300", "Requests at once before that rate applies",
       integer_into(options.burst, 1, kMost)},
      {"disable-leader-election", "", "", "Act without holding the Lease",
       boolean_into(options.without_election)},
      {"leader-election-name", "NAME", kKarpenterLease, "The Lease", text_into(options.lease_name)},
      {"leader-election-namespace", "NAME", "", "The Lease's namespace (default: the pod's own)",
       text_into(options.lease_namespace)},
      {"ignore-other-providers", "", "",
       "Lead beside the NodeClaims and the Lease of another provider's controller",
       boolean_into(options.ignores_other_providers)},
      {"disable-controller-warmup", "", "true", "With false, a standby keeps its cache filled",
       boolean_into(options.without_warmup)},
  };
}

std::vector<FlagSpec> reporting_flags(ProgramOptions& options) {
  return {
      {"bind-address", "ADDRESS", "", "Where both ports listen (default: every interface)",
       text_into(options.bind_address)},
      {"metrics-port", "PORT", "8080", "Serves /metrics",
       integer_into(options.metrics_port, 0, kHighestPort)},
      {"health-probe-port", "PORT", "8081", "Serves /healthz and /readyz",
       integer_into(options.probe_port, 0, kHighestPort)},
      {"disable-cluster-state-observability", "", "",
       "Drop the metrics of single objects, and condition events",
       boolean_into(options.without_object_metrics)},
      {"log-level", "debug|info|error", "info", "The least that is logged",
       word_into<LogLevel>(options.log_level, {"debug", "info", "error"})},
      {"log-output-paths", "PATH,...", "stdout", "Where the log goes", text_into(options.log_paths)},
      {"log-error-output-paths", "PATH,...", "stderr", "Where a failure to log is reported",
       text_into(options.log_error_paths)},
  };
}

std::vector<FlagSpec> idle_flags(ProgramOptions& options) {
  return {
      {"memory-limit", "BYTES", "", "There is no garbage collector to tune",
       [](const std::string& text) {
         if (!parse_integer(text)) throw std::invalid_argument("a whole number of bytes");
       }},
      {"enable-profiling", "", "", "There is no /debug/pprof",
       [&options](const std::string& text) {
         if (read_boolean(text)) options.remarks.emplace_back("--enable-profiling has no effect; use perf");
       }},
      {"karpenter-service", "NAME", "", "There is no webhook to serve", [](const std::string&) {}},
  };
}

}  // namespace

std::vector<std::string> ProgramOptions::leases_to_watch() const {
  if (ignores_other_providers || lease_name == kKarpenterLease) return {lease_name};
  return {lease_name, kKarpenterLease};
}

std::optional<ProgramOptions> read_options(const std::vector<std::string>& arguments) {
  ProgramOptions options;
  const auto providers = all_providers();
  std::vector<std::string> names;
  names.reserve(providers.size());
  for (const auto& provider : providers) names.push_back(provider->name());

  std::vector<FlagGroup> groups{
      {"Main",
       {{"provider", join(names, "|"), "", "Where machines come from (required)",
         [&](const std::string& text) {
#ifdef WITHOUT_AWS
           if (equal_ignoring_case(text, "aws")) throw InputError({}, WITHOUT_AWS);
#endif
           options.provider = providers[read_word(text, names)];
         }},
        {"dry-run", "", "", "Write nothing, take no Lease, and log what would be launched",
         boolean_into(options.settings.dry_run)}}},
      {"Planning", planning_flags(options)},
      {"Cluster", cluster_flags(options)},
      {"Probes, metrics and logs", reporting_flags(options)}};
  for (const auto& provider : providers)
    groups.push_back({"With --provider " + provider->name(), provider->flags()});
  groups.push_back({"Accepted as in Karpenter, with no effect", idle_flags(options)});
  if (!read_flags(groups, arguments)) return std::nullopt;

  if (!options.provider)
    throw InputError({}, concat("say where machines come from: --provider ", join(names, " or ")));
  options.settings.condition_events = !options.without_object_metrics;
  // Or each process would give its claims the same names.
  std::random_device entropy;
  options.settings.solve.seed = std::uniform_int_distribution<std::uint64_t>()(entropy);
  return options;
}

}  // namespace nodesmith::program
