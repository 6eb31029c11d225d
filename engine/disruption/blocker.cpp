#include "disruption/blocker.hpp"

#include <array>
#include <charconv>

#include "base/text.hpp"
#include "model/disruption.hpp"

namespace nodesmith::disruption {
namespace {

constexpr auto kCodeNames = std::to_array<std::string_view>({"Nothing",
                                                             "Unmanaged",
                                                             "Deleting",
                                                             "Starting",
                                                             "MissingPool",
                                                             "DoNotDisrupt",
                                                             "NominatedPod",
                                                             "ResourceClaim",
                                                             "PodDisruptionBudget",
                                                             "SeveralBudgets",
                                                             "OwnerlessPod",
                                                             "RunsToCompletion",
                                                             "StaticPool",
                                                             "NeverConsolidated",
                                                             "WhenEmpty",
                                                             "UnknownPrice",
                                                             "Reserved",
                                                             "UnreadableBudget",
                                                             "ZeroBudget",
                                                             "BudgetUsedUp",
                                                             "KeepsRoom",
                                                             "EvictionLimit",
                                                             "PoolAtLimit",
                                                             "NoPlace",
                                                             "ReplicasTooClose",
                                                             "NothingCheaper",
                                                             "SavesTooLittle",
                                                             "NotWorthEvictions",
                                                             "PartSavesTooLittle",
                                                             "SpotToSpot",
                                                             "FewSpotTypes",
                                                             "Balanced",
                                                             "NoMove",
                                                             "NoMoveWithinLimits",
                                                             "Refused",
                                                             "CutShort",
                                                             "Gang"});
static_assert(kCodeNames.size() == static_cast<std::size_t>(BlockerCode::kGang) + 1);

class Wording {
 public:
  explicit Wording(const Blocker& blocker) : blocker_(blocker), name_(blocker.name()) {}

  [[nodiscard]] std::string sentence() const {
    using enum BlockerCode;
    switch (blocker_.code) {
      case kNothing:
        return "";
      case kUnmanaged:
        return "no NodePool manages it";
      case kDeleting:
        return "it is being deleted already";
      case kStarting:
        return "it is still starting";
      case kMissingPool:
        return concat("its NodePool ", name_, " is missing or being deleted");
      case kDoNotDisrupt:
        return concat(blocker_.object.starts_with("Pod ") ? pod() : "it", " has the annotation ",
                      blocker_.details.size() > 1 ? detail(1) : std::string(nodesmith::kDoNotDisrupt),
                      blocker_.details.size() == 1 ? ", which holds until " + detail(0) : "");
      case kNominatedPod:
        return "kube-scheduler has promised it to " + pod();
      case kResourceClaim:
        if (blocker_.details.empty())
          return pod() + " has a resource claim that is missing or cannot be planned";
        return concat(pod(), " shares ResourceClaim ", detail(0),
                      " with other pods, which would all have to stop at once");
      case kPodDisruptionBudget:
        return concat(blocker_.object, " allows no eviction of pod ", detail(0));
      case kSeveralBudgets:
        return concat(pod(), " cannot be evicted, since both PodDisruptionBudgets ", detail(0), " and ",
                      detail(1), " select it");
      case kOwnerlessPod:
        return pod() + " has no owner, so nothing would make it again (see --evict-ownerless-pods)";
      case kRunsToCompletion:
        return pod() + " runs to completion, so an eviction would lose its work (see --evict-jobs)";
      case kStaticPool:
        return blocker_.object + " is static, and keeps its number of nodes";
      case kNeverConsolidated:
        return blocker_.object + " has consolidateAfter: Never";
      case kWhenEmpty:
        return concat("it is not empty, and ", blocker_.object, " has consolidationPolicy: WhenEmpty");
      case kUnknownPrice:
        return "its price is unknown";
      case kReserved:
        return "it uses a capacity reservation, which is paid for whether or not it runs";
      case kUnreadableBudget:
        return concat("the disruption settings of ", blocker_.object, " cannot be read: ", detail(0));
      case kZeroBudget:
        return concat("a budget of ", blocker_.object, " allows no disruption for the reason ", detail(0));
      case kBudgetUsedUp: {
        const std::int64_t unnamed = count(0) - std::ssize(blocker_.details);
        return concat("the budget of ", blocker_.object, " is used up by ", join(blocker_.details, ", "),
                      unnamed > 0 ? concat(" and ", unnamed, " more") : "");
      }
      case kKeepsRoom:
        return concat("it keeps room for the pods of ", name_, ", which is being deleted");
      case kEvictionLimit:
        return concat("it has ", count(0), " pods, and only ", count(1), " more evictions are allowed");
      case kPoolAtLimit:
        return "its NodePool has as many nodes going as it may";
      case kNoPlace:
        if (name_.empty()) return "one of its pods finds no other place";
        return concat(pod(), " has no other place", detail(1).empty() ? ": " + detail(0) : " with " + gpu(1));
      case kReplicasTooClose:
        return (name_.empty() ? "one of its pods finds" : pod() + " has") +
               " no other place that keeps its replicas apart";
      case kNothingCheaper:
        return concat("nothing cheaper was found: replacing ", nodes(), " would cost ", decimal(2, 5),
                      " an hour, against ", decimal(1, 5), " now", gpu_limit());
      case kSavesTooLittle:
        return concat("replacing ", nodes(), " would save only ", decimal(1), " an hour, or ", decimal(2, 2),
                      "%; the minimum is ", decimal(3), "%", gpu_limit());
      case kNotWorthEvictions:
        return concat("removing ", nodes(), " would save ", decimal(1), " an hour, and it takes ", decimal(2),
                      " to be worth ", count(3), " eviction(s) (see --eviction-cost)");
      case kPartSavesTooLittle:
        return "no move was found in which every part saves enough";
      case kSpotToSpot:
        return concat("other spot nodes would save ", decimal(0, 2),
                      "%, but that needs the feature gate SpotToSpotConsolidation");
      case kFewSpotTypes:
        return concat("one spot node replaces another only if ", count(0), " cheaper types would do, and ",
                      count(1), " would");
      case kBalanced:
        return concat(blocker_.object, " is Balanced, and the move would save ", decimal(0, 2),
                      "% of its cost but disturb ", decimal(1), "% of it");
      case kNoMove:
        return "no move that saves enough was found";
      case kNoMoveWithinLimits:
        return "no move that saves enough was found within the limits on evictions and nodes";
      case kRefused:
        return detail(0);
      case kCutShort:
        return "the search was cut short";
      case kGang:
        return concat(pod(), " is in ", detail(0), ", whose pods move together or not at all, and ",
                      why_its_gang_stays());
    }
    return "";
  }

 private:
  [[nodiscard]] const std::string& detail(std::size_t at) const { return blocker_.details.at(at); }
  [[nodiscard]] std::int64_t count(std::size_t at) const {
    return static_cast<std::int64_t>(blocker_.numbers.at(at));
  }
  [[nodiscard]] std::string decimal(std::size_t at, int digits = 3) const {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.begin(), text.end(), blocker_.numbers.at(at),
                                       std::chars_format::general, digits)
                             .ptr};
  }
  [[nodiscard]] std::string why_its_gang_stays() const {
    if (blocker_.details.size() > 1)
      return concat("the budgets of NodePool ", detail(1), " let only ", count(1), " of its ", count(0),
                    " nodes go at once");
    return count(0) == 1 ? "its PodDisruptionBudgets do not let them all go at once"
                         : concat("its ", count(0), " nodes cannot all go at once");
  }
  [[nodiscard]] std::string pod() const { return concat("pod ", name_); }
  [[nodiscard]] std::string nodes() const {
    return count(0) == 1 ? "it" : concat("it and ", count(0) - 1, " more");
  }
  [[nodiscard]] std::string gpu(std::size_t at) const {
    return concat("a GPU that is as large as its own (", detail(at), ") or that its rules name");
  }
  [[nodiscard]] std::string gpu_limit() const {
    return name_.empty() ? "" : concat("; ", pod(), " moves only to ", gpu(0));
  }

  const Blocker& blocker_;
  std::string_view name_;
};

}  // namespace

std::string_view name_of(BlockerCode code) { return kCodeNames.at(static_cast<std::size_t>(code)); }

std::string describe(const Blocker& blocker) { return Wording(blocker).sentence(); }

}  // namespace nodesmith::disruption
