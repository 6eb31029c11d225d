#pragma once

#include <map>
#include <string>

#include "cluster/work_queue.hpp"
#include "providers/aws/classes/resolver.hpp"

namespace nodesmith::aws {

// Keeps each EC2NodeClass's finalizer, hash and status, and cleans up after one that is deleted. A pass makes
// one kind of write, or has the Resolver work out the next status, and is run again when that is done.
class ClassReconciler {
 public:
  ClassReconciler(AwsContext& context, Classes& classes, Ec2Availability& availability, Templates& templates);

  void start();

 private:
  struct ClassProgress {
    Resolution resolution;
    Time next;
    int unready_passes = 0;
    bool written = true;
    bool cleaned = false;
    Time reminded;
    std::int64_t reviewed = -1;  // The last generation whose spec was warned of, if need be.
  };

  void reconcile(const std::string& name);
  void warn_of_spec(const Ec2Class& node_class);
  // Each returns whether it made a call.
  [[nodiscard]] bool stamp_node_claims(const Ec2Class& node_class);
  [[nodiscard]] bool stamp_class(const Ec2Class& node_class);
  [[nodiscard]] bool write_status(const Ec2Class& node_class, ClassProgress& progress);
  void resolve(const std::shared_ptr<const Ec2Class>& node_class, const Resolution& earlier);
  void finalize(const Ec2Class& node_class, ClassProgress& progress);
  [[nodiscard]] std::vector<Store<NodeClaimRecord>::Ptr> node_claims_of(const std::string& name) const;

  AwsContext& context_;
  Classes& classes_;
  Templates& templates_;
  InstanceProfiles profiles_;
  Resolver resolver_;
  WorkQueue queue_;
  std::map<std::string, ClassProgress> progress_;  // By uid.
};

}  // namespace nodesmith::aws
