#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/problem.hpp"

namespace nodesmith::testing {

// resources({{"cpu", "1500m"}, {"memory", "2Gi"}})
[[nodiscard]] Resources resources(
    std::initializer_list<std::pair<std::string_view, std::string_view>> quantities);

[[nodiscard]] Requirement one_of(std::string_view key, std::vector<std::string> values);

// Selects the pods of the default namespace whose `app` label is this.
[[nodiscard]] PodSelector app(std::string_view name);

struct TypeSketch {
  std::string_view cpu = "4";
  std::string_view memory = "16Gi";
  double price = 1;       // On-demand.
  double spot_price = 0;  // 0: no spot.
  std::vector<std::string> zones = {"a", "b", "c"};
  Labels labels;
  Resources more;  // Replaces the default of 110 pods, if it names them.
};

// Small problems whose numbers a reader can check: types have no overhead, and all pools share them.
class ProblemBuilder {
 public:
  ProblemBuilder& instance_type(std::string name, const TypeSketch& sketch);
  // Adds the pool's own label. Without any call, there is one pool named `default`.
  ProblemBuilder& pool(NodePool pool);
  // Adds the hostname, and takes the capacity from the allocatable.
  ProblemBuilder& node(Node node);
  // Each adds one `pods` to the requests and the label `app: name`. Pods are called `name-0` and so on.
  ProblemBuilder& pods(const std::string& name, int replicas, PodShape shape);
  ProblemBuilder& running(const std::string& name, int replicas, std::string_view node_name, PodShape shape);
  ProblemBuilder& daemon_set(const std::string& name, PodShape shape);

  [[nodiscard]] Problem build() const;

 private:
  Problem problem_;
  Catalog catalog_;
};

}  // namespace nodesmith::testing
