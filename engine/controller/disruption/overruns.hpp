#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "controller/state/context.hpp"

namespace nodesmith::controller {

// Remembers the workloads whose consolidations came to need more nodes than were planned. Such a move can end
// where it began, and would then be made again for ever.
class Overruns {
 public:
  explicit Overruns(Context& context) : context_(context) {}

  // `spec` is a replica key. `replaces`: the move launched nodes of its own.
  void note(const std::shared_ptr<const PodSpec>& spec, bool replaces);
  // True after two in a day, for as long as the workload keeps its size.
  [[nodiscard]] bool rule_out(const std::shared_ptr<const PodSpec>& spec, bool replaces) const;
  [[nodiscard]] bool empty() const { return records_.empty(); }

 private:
  struct Record {
    int count = 0;
    std::int64_t replicas = 0;
    Time last;
  };

  [[nodiscard]] std::int64_t replicas_of(const std::shared_ptr<const PodSpec>& spec) const;

  Context& context_;
  std::map<std::pair<std::shared_ptr<const PodSpec>, bool>, Record> records_;
};

}  // namespace nodesmith::controller
