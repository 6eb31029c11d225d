#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/settings.hpp"
#include "kube/config.hpp"
#include "model/pod.hpp"
#include "programs/controller/providers.hpp"

namespace nodesmith::program {

struct ProgramOptions {
  std::shared_ptr<ProviderSetup> provider;
  controller::Settings settings;
  std::vector<SpreadConstraint> default_spreads;

  kube::ConfigChoice cluster;
  int requests_per_second = 0;
  int burst = 0;

  bool without_election = false;
  bool without_warmup = false;
  bool ignores_other_providers = false;
  std::string lease_name;
  std::string lease_namespace;

  std::string bind_address;  // Empty: every interface.
  int metrics_port = 0;
  int probe_port = 0;
  bool without_object_metrics = false;
  LogLevel log_level = LogLevel::kInfo;
  std::string log_paths;
  std::string log_error_paths;

  std::vector<std::string> remarks;  // On flags that have no effect.

  [[nodiscard]] bool elects() const { return !without_election && !settings.dry_run; }
  // The names of the Leases that another controller of these NodePools may hold.
  [[nodiscard]] std::vector<std::string> leases_to_watch() const;
};

// From the arguments and the environment. None if only the help or the version was asked for. Throws
// InputError.
[[nodiscard]] std::optional<ProgramOptions> read_options(const std::vector<std::string>& arguments);

}  // namespace nodesmith::program
