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
  using Named = std::function<void(const Outcome&, const std::string&)>;

  explicit InstanceProfiles(Context& context) : context_(context) {}

  // The profile that the class's nodes get, made if need be. `done` may run at once.
  void ensure(const Ec2Class& node_class, const Named& done);
  void remove_all_of(const Ec2Class& node_class, const Client::Done& done);
  // Removes the cluster's profiles that no class or claim has named for an hour.
  void collect_garbage(const Client::Done& done);

 private:
  struct Profile {
    std::string name;
    std::string role;  // Empty if it has none.
  };
  struct Wanted {
    Profile profile;
    std::string path;
    Labels tags;
  };

  [[nodiscard]] std::string cluster_path() const;
  [[nodiscard]] std::string path_of(const Meta& node_class) const;
  [[nodiscard]] Profile profile_for(const Ec2Class& node_class) const;  // Of a class that has a role.
  void look_up(const std::string& name, const Named& done);
  void make(const Wanted& wanted, const Named& done);
  void add_role(const Profile& profile, const Named& done);
  void remove(const Profile& profile, const Client::Done& done);
  void remove_under(const std::string& path, const std::function<bool(const std::string&)>& is_garbage,
                    const Client::Done& done);

  Context& context_;
  std::map<std::string, std::pair<std::string, Time>> roles_;  // By profile, and until when that is trusted.
  std::map<std::string, Time> unused_since_;
};

}  // namespace nodesmith::aws
