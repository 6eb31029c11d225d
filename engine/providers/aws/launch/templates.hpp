#pragma once

#include <map>
#include <string>
#include <vector>

#include "providers/aws/classes/ec2_class.hpp"
#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// What a claim asks of its launch templates, whichever type it gets.
struct NodeRecipe {
  Labels labels;
  std::vector<Taint> taints;
  Labels tags;
  std::string capacity_type;
  std::string tenancy;
  std::string placement_group;
  std::string partition;
  bool enclaves = false;
};

// What differs between the templates of one claim.
struct TemplateShape {
  std::string image;
  Amount max_pods = 0;
  Amount efa_interfaces = 0;
  const Reservation* reservation = nullptr;

  bool operator==(const TemplateShape&) const = default;
};

// Named after its content, so it is never modified.
struct LaunchTemplate {
  std::string name;
  std::string node_class;
  Pairs parameters;  // Of CreateLaunchTemplate.
};

// Throws InputError for a class that cannot be launched from, as with user data that is too long.
[[nodiscard]] LaunchTemplate make_template(const AwsContext& context, const Ec2Class& node_class,
                                           const NodeRecipe& recipe, const TemplateShape& shape);

// The launch templates that exist in EC2. There is a quota of them, so each is deleted once it has been idle
// a while.
class Templates {
 public:
  explicit Templates(AwsContext& context) : context_(context) {}

  void start();
  // `done` may run at once.
  void ensure(const LaunchTemplate& wanted, const Completion& done);
  // EC2 says that it has no such template.
  void forget(const std::string& name) { known_.erase(name); }
  void remove_all_of(const std::string& node_class, const Completion& done);

 private:
  struct KnownTemplate {
    std::string node_class;
    Time used;
  };

  void adopt(const Completion& done);
  void remove_if(const std::function<bool(const KnownTemplate&)>& is_garbage, const Completion& done);

  AwsContext& context_;
  std::map<std::string, KnownTemplate> known_;
  std::map<std::string, std::vector<Completion>> being_made_;
};

}  // namespace nodesmith::aws
