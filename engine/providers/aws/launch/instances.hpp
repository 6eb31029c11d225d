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

struct Instance {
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

// Describes and terminates instances, many to a call. No call runs `done` before it returns.
class Instances {
 public:
  using One = std::function<void(const Outcome&, const std::optional<Instance>&)>;
  using Many = std::function<void(const Outcome&, std::vector<Instance>)>;

  explicit Instances(Context& context) : context_(context) {}

  // Whether it has the tags of an instance that we, or Karpenter, launched for this cluster.
  [[nodiscard]] bool is_ours(const Instance& instance) const;

  void describe(const std::string& id, One done);                     // In any state, and whoever's it is.
  void describe_fleet(const std::string& token, Many done);           // Ours, in any state.
  void list(Many done);                                               // Ours that are not terminated.
  [[nodiscard]] const Instance* listed(const std::string& id) const;  // As of the last list().

  // It refuses one that is not ours.
  void terminate(const Instance& instance, Client::Done done);

 private:
  void fetch(Call call, Many done);
  void send_describes();
  void send_terminations(std::map<std::string, std::vector<Client::Done>> batch);

  Context& context_;
  std::map<std::string, Instance> listed_;
  std::map<std::string, std::vector<One>> to_describe_;
  std::map<std::string, std::vector<Client::Done>> to_terminate_;
};

}  // namespace nodesmith::aws
