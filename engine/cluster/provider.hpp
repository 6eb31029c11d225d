#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cluster/records.hpp"
#include "model/catalog.hpp"

namespace nodesmith {

// Which machine is meant.
struct MachineRef {
  std::string provider_id;  // Empty if a launch was tried, but its outcome is not known.
  std::string claim_name;
  std::string claim_uid;  // May be empty on a listed machine.
};

struct Machine {
  MachineRef ref;
  Time launched;
  std::string image_id;
  Labels labels;
  Labels annotations;
  Resources capacity;
  Resources allocatable;
  // False on a listed machine that bears the cluster's name, but is not shown to belong to the cluster that
  // we are talking to: a namesake's, say.
  bool owned = true;
};

struct ProviderError {
  enum class Cause : std::uint8_t {
    kNoCapacity,  // Nothing was launched. The catalog no longer offers what ran out.
    kNodeClassNotReady,
    kNotFound,
    kOther,
  };

  Cause cause = Cause::kOther;
  std::string message;
  std::string reason;  // For the `Launched` condition. Empty: LaunchFailed.
};

template <typename Value>
using ProviderResult = std::variant<Value, ProviderError>;

// A Node whose condition has had this status for so long is replaced.
struct RepairPolicy {
  std::string condition;
  Truth status = Truth::kFalse;
  Duration toleration{};
};

// Where machines come from: the interface that each folder of providers/ implements. As with a Cluster, no
// call blocks, and none runs `done` before it returns.
class Provider {
 public:
  template <typename Value>
  using Done = std::function<void(ProviderResult<Value>)>;

  struct Start {
    bool read_only = false;  // It changes nothing, in the cluster or elsewhere.
    // To be called when catalog() or drift() may answer differently.
    std::function<void()> on_change;
  };

  virtual ~Provider() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  // Called once, when the cache is filled and this process leads. The provider's own reconcilers start here.
  virtual void start(Start how) = 0;

  // What a NodeClass offers, before overlays. The same pointer for as long as nothing in it changes; null
  // while it is not known.
  [[nodiscard]] virtual std::shared_ptr<const Catalog> catalog(const std::string& node_class) = 0;

  // However often it is called for one claim, also by another process, there is at most one machine.
  virtual void launch(const NodeClaimRecord& claim, Done<Machine> done) = 0;
  // Success means that it is still going; ask again until the answer is kNotFound. That is also the answer
  // for a machine that is not owned, which is left running.
  virtual void terminate(const MachineRef& machine, Done<std::monostate> done) = 0;
  virtual void exists(const MachineRef& machine, Done<bool> done) = 0;
  // The machines in this cluster's name that are not terminated. The caller terminates those that are owned
  // and have no claim.
  virtual void list(Done<std::vector<Machine>> done) = 0;

  // Why a launched claim no longer matches its NodeClass; empty if it does.
  [[nodiscard]] virtual std::string drift(const NodeClaimRecord& claim) = 0;
  [[nodiscard]] virtual std::vector<RepairPolicy> repair_policies() const = 0;
  // Whether the key is in the provider's own domain, but is none of the labels that it gives nodes.
  [[nodiscard]] virtual bool is_restricted_label(std::string_view key) const = 0;
};

}  // namespace nodesmith
