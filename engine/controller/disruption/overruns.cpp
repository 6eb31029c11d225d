#include "controller/disruption/overruns.hpp"

#include <algorithm>

namespace nodesmith::controller {
namespace {

constexpr Duration kOverrunMemory = std::chrono::hours(24);

}  // namespace

std::int64_t Overruns::replicas_of(const std::shared_ptr<const PodSpec>& spec) const {
  return std::ranges::count_if(context_.cache.pods.all(), [&](const PodPtr& pod) {
    return pod->spec->replica_key == spec && !pod->meta.deleted;
  });
}

void Overruns::note(const std::shared_ptr<const PodSpec>& spec, bool replaces) {
  const Time now = context_.now();
  std::erase_if(records_, [now](const auto& entry) { return now >= entry.second.last + kOverrunMemory; });
  Record& record = records_[{spec, replaces}];
  const std::int64_t replicas = replicas_of(spec);
  record = {record.replicas == replicas ? record.count + 1 : 1, replicas, now};
}

bool Overruns::rule_out(const std::shared_ptr<const PodSpec>& spec, bool replaces) const {
  const Record* record = find_in(records_, std::pair(spec, replaces));
  return record != nullptr && record->count >= 2 && context_.now() < record->last + kOverrunMemory &&
         record->replicas == replicas_of(spec);
}

}  // namespace nodesmith::controller
