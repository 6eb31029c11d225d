#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "controller/controller.hpp"
#include "kube/api_cluster.hpp"
#include "kube/watcher.hpp"
#include "net/event_loop.hpp"
#include "programs/controller/leadership.hpp"
#include "programs/controller/options.hpp"
#include "programs/controller/page_server.hpp"
#include "programs/controller/pod_startups.hpp"
#include "programs/controller/reporter.hpp"

namespace nodesmith::program {

// The life of the controller's process: check the cluster, connect the provider, win the Lease, fill the
// cache, reconcile. The cache, the provider and the reconcilers all run on the thread that calls run(). The
// election and the HTTP servers have threads of their own, so that a long solve does not hold them up, and
// reach the main one through its event loop.
class Program {
 public:
  explicit Program(ProgramOptions options);  // Throws InputError.

  // Returns what kept it from starting or going on, or nothing after stop(). Losing the Lease ends the
  // process.
  [[nodiscard]] std::string run();
  void stop();  // From any thread.

 private:
  [[nodiscard]] kube::ClientOptions client_options();
  void serve();
  [[nodiscard]] std::string metrics();
  [[nodiscard]] PageServer::Text readiness();
  void fail(const std::string& error);
  void wind_down();
  void check_cluster();
  void connect_provider();
  void stand_by();
  [[nodiscard]] std::string veto() const;
  void check_node_claims();
  void contend();
  void report_conflict(const kube::Conflict& conflict);
  void repeat_conflict();
  void fill_cache(const std::function<void()>& done);
  void lead();
  void return_free_memory();

  ProgramOptions options_;
  Log log_;
  Reporter reporter_;
  kube::Config config_;
  net::EventLoop loop_;
  kube::ApiClient client_;
  Cache cache_;
  kube::ApiCluster cluster_;
  std::map<Kind, kube::Watcher> watchers_;
  std::unique_ptr<Provider> provider_;
  std::optional<controller::Controller> controller_;
  std::optional<PodStartups> startups_;  // Once it leads, and if objects have metrics.
  std::optional<Leadership> leadership_;

  std::string error_;
  std::optional<Time> leading_since_;
  bool stopping_ = false;
  bool node_claims_changed_ = false;
  std::atomic<bool> ready_ = false;
  std::mutex conflict_mutex_;  // The main thread, which alone writes conflict_, reads it without.
  kube::Conflict conflict_;
  std::optional<PageServer> probes_;
  std::optional<PageServer> metrics_;
};

}  // namespace nodesmith::program
