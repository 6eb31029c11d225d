#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "controller/common/bookings.hpp"
#include "controller/common/evictor.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::controller {

// For a deleted Node: drains it, waits for its volumes, ends its machine, and lets it go.
class NodeTermination {
 public:
  NodeTermination(Context& context, Evictor& evictor, const Bookings& bookings);

 private:
  struct Progress {
    std::optional<Time> drain_began;
    bool machine_is_gone = false;
    Time next_call;  // To the provider.
  };

  void reconcile(const std::string& name);
  [[nodiscard]] bool has_started_place(const PodRecord& pod) const;
  // Each returns whether its step is complete.
  bool drain(const Host& host, std::optional<Time> deadline);
  bool volumes_are_detached(const NodeRecord& node);
  void delete_past_guards(const PodRecord& pod, Time deadline, const std::string& node_name);

  // Each returns whether it made a call.
  bool note(const Host& host, std::string_view type, Truth status, std::string_view reason = {});
  bool ask_if_machine_is_gone(const Host& host, Progress& progress);
  void terminate_machine(const Host& host, Progress& progress);
  void release(const NodeRecord& node);

  Context& context_;
  Evictor& evictor_;
  const Bookings& bookings_;
  WorkQueue queue_;
  std::map<std::string, Progress> progress_;  // By name.
};

}  // namespace nodesmith::controller
