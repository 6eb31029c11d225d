#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cluster/api.hpp"
#include "cluster/telemetry.hpp"
#include "kube/client.hpp"

namespace nodesmith::kube {

// The writes to a real API server. Watchers fill the cache. With a read-only client, each write is refused.
class ApiCluster final : public Cluster {
 public:
  ApiCluster(Cache& cache, ApiClient& client, Telemetry& telemetry)
      : cache_(cache), client_(client), telemetry_(telemetry) {}

  [[nodiscard]] const Cache& cache() const override { return cache_; }

  void create(const NodeClaimRecord& claim, Done done) override;
  void create(const NodeRecord& node, Done done) override;
  void create(const PublishedSlice& slice, Done done) override;
  void update_meta(Kind kind, const Meta& before, const Meta& after, Done done) override;
  void update(const NodeRecord& before, const NodeRecord& after, Done done) override;
  void update_status(const NodeClaimRecord& before, const NodeClaimStatus& after, Done done) override;
  void update_status(const PoolRecord& before, const PoolStatus& after, Done done) override;
  void update_status(Kind kind, const CustomRecord& before, const Conditions& after,
                     const std::string& fields, Done done) override;
  void remove(const ObjectRef& object, std::optional<std::int64_t> grace_seconds, Done done) override;
  void bind(const ObjectRef& pod, const std::string& node, Done done) override;
  void evict(const ObjectRef& pod, Done done) override;
  void record(Event event) override;

 private:
  [[nodiscard]] std::string path_of(const ObjectRef& object) const;
  void send_patch(Kind kind, const Meta& meta, std::string_view subresource, std::string body, Done done);
  // The reply is an object of that kind, for the cache.
  void write(Kind kind, ApiCall call, Done done);
  void act(ApiCall call, Done done);

  Cache& cache_;
  ApiClient& client_;
  Telemetry& telemetry_;
  unsigned events_ = 0;
};

}  // namespace nodesmith::kube
