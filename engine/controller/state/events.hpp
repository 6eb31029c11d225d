#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/clock.hpp"
#include "cluster/api.hpp"
#include "cluster/snapshot.hpp"
#include "controller/settings.hpp"

namespace nodesmith::controller {

// Records events, leaving out a repeat of one reason on one object for a while.
class Events {
 public:
  static constexpr Duration kUsualPause = std::chrono::minutes(2);

  Events(Cluster& cluster, Clock& clock, const Settings& settings);
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;

  // Both return whether the event was new.
  bool tell(Kind kind, const Meta& meta, std::string_view reason, std::string message,
            Duration pause = kUsualPause);
  bool warn(Kind kind, const Meta& meta, std::string_view reason, std::string message,
            Duration pause = kUsualPause);
  // On its claim and on its Node.
  void tell(const Host& host, std::string_view reason, const std::string& message,
            Duration pause = kUsualPause);
  void warn(const Host& host, std::string_view reason, const std::string& message,
            Duration pause = kUsualPause);
  // There is one for every pod, so these are also limited overall, unless the pod's last event says that it
  // can be given no node.
  void nominate(const Meta& pod, const Host& host);

 private:
  bool record(Event event, Duration pause);
  void tell_changes(Kind kind, const Meta& meta, const Conditions& before, const Conditions& after);

  Cluster& cluster_;
  Clock& clock_;
  bool silent_;
  std::unordered_map<std::string, Time> paused_until_;
  std::unordered_map<std::string, std::string> failed_pods_;  // By uid: the key of that event's pause.
  std::size_t next_sweep_ = 0;
  Time nominations_until_;  // Each takes its turn after this.
};

}  // namespace nodesmith::controller
