#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "cluster/cache.hpp"
#include "cluster/records.hpp"
#include "manifests/objects/published_slices.hpp"

namespace nodesmith {

struct WriteError {
  enum class Cause : std::uint8_t {
    kNotFound,
    kConflict,  // A precondition failed, the name is taken, or the pod is bound already.
    kBlocked,   // An eviction that a PodDisruptionBudget does not allow, or two of them cover.
    kRefused,   // Denied or invalid: it had no effect.
    kUnknown,   // It may or may not have taken effect.
  };

  Cause cause = Cause::kUnknown;
  std::string message;
};

struct Event {
  ObjectRef object;
  std::string reason;
  std::string message;
  bool warning = false;
};

// A cluster's API server, real or simulated. No call blocks, and none runs `done` before it returns. The
// object that a create, update or patch returns is in the cache before `done` runs; other writes show there
// later. Apart from waiting out a rate limit, no write is retried: reconcilers decide afresh.
class Cluster {
 public:
  using Done = std::function<void(const std::optional<WriteError>&)>;

  virtual ~Cluster() = default;

  [[nodiscard]] virtual const Cache& cache() const = 0;

  // Under the record's own name. A claim's status is not sent; a Node's capacity and allocatable are.
  virtual void create(const NodeClaimRecord& claim, Done done) = 0;
  virtual void create(const NodeRecord& node, Done done) = 0;
  virtual void create(const PublishedSlice& slice, Done done) = 0;

  // Writes what differs, on condition that the object still has the version of `before`. Fields that the
  // records lack are left alone.
  virtual void update_meta(Kind kind, const Meta& before, const Meta& after, Done done) = 0;
  virtual void update(const NodeRecord& before, const NodeRecord& after, Done done) = 0;  // Meta and taints.
  virtual void update_status(const NodeClaimRecord& before, const NodeClaimStatus& after, Done done) = 0;
  virtual void update_status(const PoolRecord& before, const PoolStatus& after, Done done) = 0;
  // `fields` is a JSON merge patch of the status's other fields: an object, or empty.
  virtual void update_status(Kind kind, const CustomRecord& before, const Conditions& after,
                             const std::string& fields, Done done) = 0;

  // Each is on condition of the object's uid.
  virtual void remove(const ObjectRef& object, std::optional<std::int64_t> grace_seconds, Done done) = 0;
  virtual void bind(const ObjectRef& pod, const std::string& node, Done done) = 0;
  virtual void evict(const ObjectRef& pod, Done done) = 0;

  // Best effort, and never ahead of other writes.
  virtual void record(Event event) = 0;
};

}  // namespace nodesmith
