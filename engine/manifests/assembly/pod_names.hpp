#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "manifests/objects/inventory.hpp"

namespace nodesmith {

// Names the pods that a workload lacks: `<name>-<n>`, with the lowest n from `first` on that no pod has yet.
class PodNames {
 public:
  explicit PodNames(const Inventory& inventory) : inventory_(inventory) {}

  void start(const ObjectName& base, std::int64_t first) {
    prefix_ = base.name + '-';
    next_ = &next_by_base_[base];
    *next_ = std::max(*next_, first);
    taken_.clear();
    const auto end = inventory_.pods.lower_bound({base.namespace_name, prefix_ + ':'});  // Past the digits.
    for (auto at = inventory_.pods.lower_bound({base.namespace_name, prefix_ + '0'}); at != end; ++at) {
      taken_.insert(at->first.name);
    }
  }

  std::string next() {
    assert(next_ != nullptr);  // start() comes first.
    std::string name;
    do {
      name = concat(prefix_, (*next_)++);
    } while (taken_.contains(name));
    return name;
  }

  [[nodiscard]] std::int64_t last_ordinal() const { return *next_ - 1; }

 private:
  const Inventory& inventory_;
  Namespaced<std::int64_t> next_by_base_;  // Workloads of different kinds may share a name.
  std::string prefix_;
  std::int64_t* next_ = nullptr;
  std::set<std::string_view> taken_;
};

}  // namespace nodesmith
