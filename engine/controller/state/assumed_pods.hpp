#pragma once

#include <string>
#include <unordered_map>

#include "controller/state/context.hpp"

namespace nodesmith::controller {

// The unbound pods for which kube-scheduler has chosen a node. It keeps their room while victims stop or
// volumes are provisioned, for minutes if need be, and then binds them without looking again.
class AssumedPods {
 public:
  explicit AssumedPods(Context& context);

  // Empty if it has chosen none.
  [[nodiscard]] std::string node_of(const PodRecord& pod);
  [[nodiscard]] bool has_any_on(const std::string& node_name);

 private:
  struct ChosenNode {
    std::string node;
    Time until = Time::max();  // Once its volumes are bound, nothing shows the choice any more.
  };

  void note(const PodRecord& pod);

  Context& context_;
  std::unordered_map<std::string, ChosenNode> choices_;  // By uid: those that volumes have shown.
};

}  // namespace nodesmith::controller
