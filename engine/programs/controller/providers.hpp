#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/api.hpp"
#include "cluster/provider.hpp"
#include "cluster/telemetry.hpp"
#include "controller/settings.hpp"
#include "kube/access_check.hpp"
#include "kube/client.hpp"
#include "programs/controller/flags.hpp"

namespace nodesmith::program {

// All of it lasts as long as the process.
struct ProviderContext {
  Cluster& cluster;  // Its cache is still empty.
  Clock& clock;
  net::Http& http;
  Telemetry& telemetry;
  kube::ApiClient& api;
  const kube::Config& config;
  const controller::Settings& settings;
};

// What `--provider` chooses: all that the program must know of a provider before it has one. A new provider
// implements Provider (cluster/provider.hpp) in a layer of its own under providers/, implements this in a
// file here, and is added to all_providers(). The program calls flags(), prepare() and connect() in that
// order.
class ProviderSetup {
 public:
  // A provider, or else the message with which the program ends.
  using Connected = std::function<void(std::unique_ptr<Provider>, const std::string& error)>;

  virtual ~ProviderSetup() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual const ApiResource& node_class() const = 0;
  // They store their values in this object.
  [[nodiscard]] virtual std::vector<FlagSpec> flags() = 0;
  // The writes that it needs besides the reconcilers'.
  [[nodiscard]] virtual std::vector<kube::Permission> permissions() const = 0;
  // The labels that all its claims have requirements on, besides those of every provider.
  [[nodiscard]] virtual std::vector<std::string_view> node_claim_keys() const { return {}; }

  // Checks its flags and reads its files, before any server is contacted. Throws InputError.
  virtual void prepare(Telemetry& telemetry) = 0;
  // Once the API server has proved usable, and before the election.
  virtual void connect(const ProviderContext& context, Connected done) = 0;
};

// Those that this build has.
[[nodiscard]] std::vector<std::shared_ptr<ProviderSetup>> all_providers();
[[nodiscard]] std::shared_ptr<ProviderSetup> make_aws_setup();

}  // namespace nodesmith::program
