#include "programs/controller/program.hpp"

#include <malloc.h>

#include <cstdlib>
#include <future>
#include <utility>

#include "base/text.hpp"
#include "programs/controller/object_metrics.hpp"
#include "programs/controller/preflight.hpp"
#include "programs/controller/version.hpp"

namespace nodesmith::program {
namespace {

using std::chrono::seconds;

constexpr Duration kStopTimeout = seconds(4);
constexpr Duration kScrapeTimeout = seconds(5);
constexpr Duration kTrimEvery = seconds(15);
constexpr Duration kRepeatConflictEvery = seconds(60);

// The provider's files come first, so that an error in them is told even where there is no cluster.
kube::Config prepare(ProgramOptions& options, Telemetry& telemetry) {
  options.provider->prepare(telemetry);
  kube::Config config = kube::load_config(options.cluster);
  if (options.lease_namespace.empty()) options.lease_namespace = config.own_namespace;
  return config;
}

}  // namespace

Program::Program(ProgramOptions options)
    : options_(std::move(options)),
      log_(options_.log_level, split_at_commas(options_.log_paths),
           split_at_commas(options_.log_error_paths)),
      reporter_(log_),
      config_(prepare(options_, reporter_)),
      client_(config_, client_options(), loop_, loop_),
      cache_(options_.provider->node_class(), controller::kinds_to_watch(options_.settings)),
      cluster_(cache_, client_, reporter_) {
  if (options_.elects() && options_.lease_namespace.empty()) {
    throw InputError({},
                     "outside a cluster, give --leader-election-namespace (that of any other controller of "
                     "these nodes) or --disable-leader-election");
  }
  cache_.set_default_spreads(options_.default_spreads);
  for (const Kind kind : controller::kinds_to_watch(options_.settings))
    watchers_.try_emplace(kind, kind, cache_, client_, reporter_);
  serve();
}

kube::ClientOptions Program::client_options() {
  return {.user_agent = concat("nodesmith/", version()),
          .requests_per_second = static_cast<double>(options_.requests_per_second),
          .burst = options_.burst,
          .read_only = options_.settings.dry_run,
          .observe = [this](const kube::ApiCall& call, int status, Duration took) {
            reporter_.count("client_go_request_total",
                            {{"method", call.method}, {"code", status == 0 ? "<error>" : concat(status)}});
            if (!call.on_data)
              reporter_.observe("client_go_request_duration_seconds", {{"verb", call.method}},
                                in_seconds(took));
          }};
}

void Program::serve() {
  reporter_.set("karpenter_build_info",
                {{"version", std::string(version())},
                 {"goversion", ""},
                 {"goarch", std::string(architecture())},
                 {"commit", std::string(commit())}},
                1);
  const auto healthy = [] { return PageServer::Text{"ok"}; };
  const auto ready = [this] { return readiness(); };
  using Pages = std::map<std::string, PageServer::Page>;
  probes_.emplace(options_.bind_address, options_.probe_port, "--health-probe-port",
                  Pages{{"/healthz", healthy}, {"/readyz", ready}});
  metrics_.emplace(options_.bind_address, options_.metrics_port, "--metrics-port",
                   Pages{{"/metrics", [this] { return PageServer::Text{metrics()}; }}});
}

PageServer::Text Program::readiness() {
  const std::scoped_lock lock(conflict_mutex_);
  if (!conflict_.reason.empty())
    return {concat("not leading: ", conflict_.reason, '\n'), /*available=*/false};
  return ready_ ? PageServer::Text{"ok"} : PageServer::Text{"not ready\n", /*available=*/false};
}

// Runs on a thread of the server. The main one only hands over its records, if it is free in time.
std::string Program::metrics() {
  const auto promise = std::make_shared<std::promise<std::optional<ObjectView>>>();
  auto future = promise->get_future();
  loop_.post([this, promise] {
    if (leading_since_) {
      reporter_.set("karpenter_cluster_state_synced", {}, controller_ ? 1 : 0);
      reporter_.set("karpenter_cluster_state_unsynced_time_seconds", {},
                    controller_ ? 0 : in_seconds(loop_.now() - *leading_since_));
      reporter_.set("karpenter_cluster_state_node_count", {}, static_cast<double>(machine_count(cache_)));
    }
    // A standby has none, or sums over the replicas would count each object twice.
    promise->set_value(startups_ ? std::optional(ObjectView(cache_, *startups_, loop_.now())) : std::nullopt);
  });
  const auto view =
      future.wait_for(kScrapeTimeout) == std::future_status::ready ? future.get() : std::nullopt;
  return (view ? object_gauges(*view) : "") + reporter_.metrics();
}

// An older cluster, or an older role, is no reason to leave all other pods without nodes.
void Program::check_cluster() {
  const auto go_on = [this] {
    preflight(options_, cache_, client_,
              [this](const std::string& error) { error.empty() ? connect_provider() : fail(error); });
  };
  if (options_.settings.ignores_resource_claims) return go_on();
  check_device_kinds(client_, [this, go_on](const std::string& why_not, const std::string& error) {
    if (!error.empty()) return fail(error);
    if (!why_not.empty()) {
      options_.remarks.push_back("pods with resource claims get no nodes: " + why_not);
      options_.settings.ignores_resource_claims = true;
      cache_.set_has_device_kinds(false);
      for (const Kind kind : kDeviceKinds) watchers_.erase(kind);
    }
    go_on();
  });
}

std::string Program::run() {
  check_cluster();
  loop_.run();
  // Only now, when nothing more is written.
  leadership_.reset();
  if (error_.empty()) log_.write(LogLevel::kInfo, "", "stopped", {});
  return error_;
}

void Program::fail(const std::string& error) {
  error_ = error;
  loop_.quit();
}

void Program::stop() {
  loop_.post([this] {
    log_.write(LogLevel::kInfo, "", "stopping", {});
    wind_down();
  });
}

void Program::wind_down() {
  if (std::exchange(stopping_, true)) return;
  if (!controller_) return loop_.quit();
  loop_.after(kStopTimeout, [this] { loop_.quit(); });
  controller_->stop([this] { loop_.quit(); });
}

void Program::connect_provider() {
  options_.provider->connect({cluster_, loop_, loop_, reporter_, client_, config_, options_.settings},
                             [this](std::unique_ptr<Provider> provider, const std::string& error) {
                               if (!provider) return fail(error);
                               provider_ = std::move(provider);
                               stand_by();
                             });
}

void Program::stand_by() {
  const bool binds = options_.settings.placement == controller::PodPlacement::kBind;
  log_.write(LogLevel::kInfo, "", options_.settings.dry_run ? "starting a dry run" : "starting",
             {{"version", std::string(version())},
              {"provider", options_.provider->name()},
              {"pod-placement", binds ? "bind" : "scheduler"},
              {"server", config_.server},
              {"metrics-port", metrics_->port()},
              {"health-probe-port", probes_->port()}});
  for (const std::string& remark : options_.remarks) log_.write(LogLevel::kInfo, "", remark, {});
  return_free_memory();
  if (options_.settings.dry_run) return lead();
  // Even a standby follows the NodeClaims, to know whose they are.
  watchers_.at(Kind::kNodeClaim).start([this] {
    cache_.node_claims.on_change([this](const NodeClaimRecord* before, const NodeClaimRecord* after) {
      if ((before == nullptr || after == nullptr) && !std::exchange(node_claims_changed_, true))
        loop_.after({}, [this] { check_node_claims(); });
    });
    if (options_.elects() && !options_.without_warmup) fill_cache([this] { ready_ = true; });
    contend();
  });
}

std::string Program::veto() const {
  return options_.ignores_other_providers ? "" : other_providers_veto(cache_);
}

void Program::check_node_claims() {
  node_claims_changed_ = false;
  if (!leadership_) return;
  std::string reason = veto();
  if (leading_since_ && !reason.empty()) return report_conflict({reason});
  leadership_->set_veto(std::move(reason));
}

void Program::contend() {
  const std::string identity = unique_identity();
  const auto say = [this, identity](LogLevel level, std::string_view message, LogFields fields = {}) {
    fields.emplace_back("Lease", Named{options_.lease_name, options_.lease_namespace});
    fields.emplace_back("identity", identity);
    log_.write(level, "leaderelection", message, fields);
  };
  const auto set_status = [this](double value) {
    reporter_.set("leader_election_master_status", {{"name", options_.lease_name}}, value);
  };
  if (options_.elects()) set_status(0);
  kube::ElectionConfig election{options_.lease_namespace, options_.lease_name, identity};
  election.on_won = [this, say, set_status] {
    if (options_.elects()) {
      set_status(1);
      say(LogLevel::kInfo, "successfully acquired lease");
    }
    loop_.post([this] { lead(); });
  };
  election.on_lost = [say](const std::string& why) {
    say(LogLevel::kError, "leader election lost", {{"error", why}});
    // At once: the main thread may be deep in a solve, and must not act on it.
    std::_Exit(EXIT_FAILURE);
  };
  election.on_error = [this, say](const std::string& what, bool fatal) {
    if (!fatal) return say(LogLevel::kError, "failed to read or update a lease", {{"error", what}});
    loop_.post([this, what] { fail(what + " (or choose another --leader-election-namespace)"); });
  };
  const auto on_conflict = [this, say](const kube::Conflict& conflict) {
    loop_.post([this, say, conflict] {
      report_conflict(conflict);
      if (conflict.reason.empty() && options_.elects())
        say(LogLevel::kInfo, "attempting to acquire leader lease");
    });
  };
  leadership_.emplace(config_, client_options(),
                      kube::ExclusiveElectionConfig{std::move(election), options_.elects(),
                                                    options_.leases_to_watch(), on_conflict, veto()});
  repeat_conflict();
}

void Program::report_conflict(const kube::Conflict& conflict) {
  if (stopping_) return;
  {
    const std::scoped_lock lock(conflict_mutex_);
    conflict_ = conflict;
  }
  reporter_.set("nodesmith_leadership_conflict", {}, conflict.reason.empty() ? 0 : 1);
  if (conflict.reason.empty()) {
    if (options_.elects() && options_.without_warmup) ready_ = true;
    return;
  }
  log_.write(conflict.confirmed ? LogLevel::kError : LogLevel::kInfo, "leaderelection", "not leading",
             {{"reason", conflict.reason}});
  if (!leading_since_) return;
  // Not at once, as on losing the Lease: no nodesmith may come after this one to lift its holds.
  error_ = "stopped leading: " + conflict.reason;
  wind_down();
}

void Program::repeat_conflict() {
  loop_.after(kRepeatConflictEvery, [this] {
    if (!conflict_.reason.empty()) report_conflict(kube::Conflict(conflict_));
    repeat_conflict();
  });
}

void Program::fill_cache(const std::function<void()>& done) {
  const auto left = std::make_shared<std::size_t>(watchers_.size());
  for (auto& [kind, watcher] : watchers_) {
    watcher.start([left, done] {
      if (--*left == 0) done();
    });
  }
}

// Even a warm cache is filled anew: it may lack the last writes of the leader before.
void Program::lead() {
  leading_since_ = loop_.now();
  fill_cache([this] {
    check_node_claims();
    if (stopping_) return;
    if (!options_.without_object_metrics) {
      startups_.emplace(cache_, loop_, reporter_);
      measure_changes(cache_, loop_, reporter_);
    }
    cache_.pools.on_change([this](const PoolRecord* before, const PoolRecord* after) {
      if (after == nullptr) reporter_.forget_gauges("nodepool", before->meta.name);
    });
    log_.write(LogLevel::kInfo, "", "starting the reconcilers",
               {{"pods", static_cast<std::int64_t>(cache_.pods.size())},
                {"nodes", static_cast<std::int64_t>(cache_.nodes.size())}});
    controller_.emplace(options_.settings, cluster_, *provider_, loop_, reporter_);
    ready_ = true;
  });
}

// A page of a list or a solve leaves holes in the heap, which malloc would keep.
void Program::return_free_memory() {
  malloc_trim(0);
  loop_.after(kTrimEvery, [this] { return_free_memory(); });
}

}  // namespace nodesmith::program
