#pragma once

#include <functional>
#include <map>
#include <string>

#include "providers/aws/classes/ec2_class.hpp"
#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// The instance profiles that are made for classes with a `role`.
class InstanceProfiles {
 public:
  using OnName = std::function<void(const Outcome&, const std::string&)>;

  explicit InstanceProfiles(AwsContext& context) : context_(context) {}

  // The profile that the class's nodes get, made if need be. `done` may run at once.
  void ensure(const Ec2Class& node_class, const OnName& done);
  void remove_all_of(const Ec2Class& node_class, const Completion& done);
  // Removes the cluster's profiles that no class or claim has named for an hour.
  void collect_garbage(const Completion& done);

 private:
  struct InstanceProfile {
    std::string name;
    std::string role;  // Empty if it has none.
  };
  struct WantedProfile {
    InstanceProfile profile;
    std::string path;
    Labels tags;
  };

  [[nodiscard]] std::string cluster_path() const;
  [[nodiscard]] std::string path_of(const Meta& node_class) const;
  [[nodiscard]] InstanceProfile profile_for(const Ec2Class& node_class) const;  // Of a class that has a role.
  void look_up(const std::string& name, const OnName& done);
  void make(const WantedProfile& wanted, const OnName& done);
  void add_role(const InstanceProfile& profile, const OnName& done);
  void remove(const InstanceProfile& profile, const Completion& done);
  void remove_under(const std::string& path, const std::function<bool(const std::string&)>& is_garbage,
                    const Completion& done);

  AwsContext& context_;
  std::map<std::string, std::pair<std::string, Time>> roles_;  // By profile, and until when that is trusted.
  std::map<std::string, Time> unused_since_;
};

}  // namespace nodesmith::aws
