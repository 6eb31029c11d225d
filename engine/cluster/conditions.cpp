#include "cluster/conditions.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cluster/names.hpp"

namespace nodesmith {

std::string_view name_of(Truth truth) {
  if (truth == Truth::kUnknown) return "Unknown";
  return truth == Truth::kTrue ? "True" : "False";
}

const Condition* Conditions::find(std::string_view type) const {
  const auto at = std::ranges::find(list, type, &Condition::type);
  return at != list.end() ? &*at : nullptr;
}

bool Conditions::is_true(std::string_view type) const {
  const Condition* found = find(type);
  return found != nullptr && found->status == Truth::kTrue;
}

void Conditions::set(Condition condition) {
  if (condition.reason.empty()) condition.reason = condition.type;
  condition.since = std::chrono::floor<std::chrono::seconds>(condition.since);
  const auto at = std::ranges::find(list, condition.type, &Condition::type);
  if (at == list.end()) {
    list.push_back(std::move(condition));
    return;
  }
  if (at->status == condition.status) condition.since = at->since;
  *at = std::move(condition);
}

void Conditions::erase(std::string_view type) {
  std::erase_if(list, [type](const Condition& condition) { return condition.type == type; });
}

void Conditions::derive_ready(std::initializer_list<std::string_view> parts, Time created, Time now,
                              std::int64_t generation) {
  Condition ready{std::string(condition::kReady), Truth::kTrue, "", "", now, generation};
  std::vector<std::string> offenders;
  for (const std::string_view type : parts) {
    if (find(type) == nullptr) {
      set({std::string(type), Truth::kUnknown, "AwaitingReconciliation", "object is awaiting reconciliation",
           created, generation});
    }
    const Truth status = find(type)->status;
    if (status == Truth::kTrue) continue;
    offenders.push_back(concat(type, '=', name_of(status)));
    if (ready.status != Truth::kFalse) ready.status = status;
  }
  if (ready.status != Truth::kTrue)
    ready.reason = ready.status == Truth::kFalse ? "UnhealthyDependents" : "ReconcilingDependents";
  ready.message = join(offenders, ", ");
  set(std::move(ready));
}

}  // namespace nodesmith
