#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "fake_aws.hpp"
#include "providers/aws/api/encoding.hpp"
#include "providers/aws/live/provider.hpp"
#include "simulation/simulation.hpp"

namespace nodesmith::testing {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;
using ::testing::SizeIs;

inline constexpr Amount kMi = Amount{1} << 20;

class Transcript : public Telemetry {
 public:
  void log(LogLevel level, std::string_view controller, std::string_view message,
           const LogFields& fields) override;

  std::vector<std::string> lines;
  std::vector<std::string> errors;
};

// A simulated cluster on a fake AWS, whose instances boot into Nodes.
class AwsWorld {
 public:
  explicit AwsWorld(std::uint64_t seed = 1);

  simulation::Simulation sim;
  FakeAws aws{sim.clock};
  Transcript log;
  std::vector<std::string> events;  // Their reasons.
  aws::AwsSettings settings{.cluster_name = "shop"};
  Labels api_documents;  // What the API server gives for a path that is not the cache's.
  aws::Variables variables = FakeAws::variables();
  controller::Settings core;
  SortedMap<Amount> real_memory;  // By type. Other nodes show the estimate.
  std::string connect_error;      // Why the provider did not connect.

  // Makes the API server that of a cluster with this uid, which was created now.
  void become_cluster(std::string_view uid);
  // Each starts a process in place of any that runs. The second has no reconcilers but the provider's.
  void start();
  void start_provider();
  void crash() { running_.reset(); }
  [[nodiscard]] bool is_running() const { return running_ != nullptr; }
  [[nodiscard]] Provider& provider() const { return *running_->provider; }
  void run_for(Duration span) { sim.run_for(span); }

  // Each takes members of a YAML map. Those of a class replace the usual ones.
  void apply_class(std::string_view spec = "");
  void apply_pool(std::string_view requirements = "", std::string_view capacity_type = "on-demand");
  void apply_pods(int replicas, std::string_view requests = "cpu: 1", std::string_view name = "web");
  void add_node_claim(const std::string& name, std::string_view requirements, std::string_view rest = "");

  // The answer is there once it has come.
  using Answer = std::shared_ptr<std::optional<ProviderResult<Machine>>>;
  [[nodiscard]] Answer begin_launch(const std::string& claim) const;
  // Starts the provider if need be, and launches a new claim.
  ProviderResult<Machine> launch(std::string_view requirements, std::string_view rest = "");

  [[nodiscard]] Field node_class() const;
  [[nodiscard]] std::string condition(
      std::string_view type) const;  // Of the class: `False SubnetsNotFound: ...`.
  [[nodiscard]] std::vector<NodeClaimRecord> node_claims() const;
  [[nodiscard]] std::vector<std::string> running_types() const;  // Sorted.
  [[nodiscard]] std::vector<std::string> offered_types() const;  // To the last fleet.
  [[nodiscard]] int running_pods() const;
  [[nodiscard]] const InstanceType& type(std::string_view name);
  [[nodiscard]] const AwsRequest& template_of(const Machine& machine) const;

 private:
  struct Running {
    std::unique_ptr<simulation::Process> process;
    std::unique_ptr<FakeAws::Connection> line;
    std::unique_ptr<aws::Ec2Provider> provider;
    std::unique_ptr<controller::Controller> controller;
  };

  void connect(const std::function<void()>& then);
  void boot(const FakeInstance& instance);

  std::unique_ptr<Running> running_;
  std::shared_ptr<const Catalog> catalog_;
  int node_claims_made_ = 0;
};

inline constexpr std::string_view kSystemNamespace = "/api/v1/namespaces/kube-system";

// Those that Karpenter gives an instance of the cluster `shop`.
[[nodiscard]] Labels shop_tags();
[[nodiscard]] std::string among(std::string_view key, std::string_view values);
[[nodiscard]] inline std::string of_type(std::string_view types) {
  return among(label::kInstanceType, types);
}
[[nodiscard]] inline std::string on_demand(std::string_view types, std::string_view zone = "us-east-1a") {
  return concat(of_type(types), among(label::kCapacityType, "on-demand"), among(label::kZone, zone));
}

}  // namespace nodesmith::testing
