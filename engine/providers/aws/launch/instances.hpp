#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// EC2's listings lag behind its launches. An instance that has not shown within this time is taken not to
// exist.
inline constexpr Duration kVisibleWithin = std::chrono::minutes(2);

struct Ec2Instance {
  std::string id;
  std::string type;
  std::string zone;
  std::string image;
  std::string subnet;
  std::string capacity_type;
  std::string reservation;
  std::string placement_group;
  std::string partition;
  Time launched;
  // The rest is known only of one that was described.
  std::string state = "pending";
  std::vector<std::string> security_groups;  // Sorted.
  Labels tags;
  Time described;

  [[nodiscard]] bool is_up() const { return state == "pending" || state == "running"; }
  [[nodiscard]] std::string provider_id() const { return "aws:///" + zone + '/' + id; }
};

// Describes and terminates instances, in batches of the requests that come within a moment. It also decides
// which instances are this cluster's, and terminates no other. No call runs `done` before it returns.
class Instances {
 public:
  using One = std::function<void(const Outcome&, const std::optional<Ec2Instance>&)>;
  using Many = std::function<void(const Outcome&, std::vector<Ec2Instance>)>;

  explicit Instances(AwsContext& context) : context_(context) {}

  // Whether it is shown to be one that we, or Karpenter, launched for the cluster that we are talking to.
  [[nodiscard]] bool is_ours(const Ec2Instance& instance) const;

  // In any state, and whoever's it is. The zone may be empty.
  void describe(const std::string& id, const std::string& zone, One done);
  void describe_fleet(const std::string& token, Many done);  // Ours, in any state.
  void list(Many done);  // Those that are tagged with the cluster's name and not terminated, ours or not.
  [[nodiscard]] const Ec2Instance* listed(const std::string& id) const;  // As of the last list().

  // It refuses one that is not ours.
  void terminate(const Ec2Instance& instance, Completion done);

 private:
  struct DescribeRequest {
    std::string zone;
    std::vector<One> waiters;
  };
  using DescribeBatch = std::map<std::string, DescribeRequest>;  // By instance.

  [[nodiscard]] bool has_our_tags(const Ec2Instance& instance) const;
  [[nodiscard]] bool was_launched_for_node_claim(const Ec2Instance& instance) const;
  void fetch(AwsCall call, Many done);
  void describe_by_filter(DescribeBatch batch);
  void describe_zone_by_zone(const DescribeBatch& batch);
  void describe_by_id(DescribeBatch batch);
  static void answer(const DescribeBatch& batch, const Outcome& error, const std::vector<Ec2Instance>& found);
  void send_terminations(std::map<std::string, std::vector<Completion>> batch);

  AwsContext& context_;
  std::map<std::string, Ec2Instance> listed_;
  DescribeBatch to_describe_;
  Time by_id_until_;  // A call by filter failed lately.
  std::map<std::string, std::vector<Completion>> to_terminate_;
};

}  // namespace nodesmith::aws
