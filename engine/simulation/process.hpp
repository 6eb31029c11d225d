#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "simulation/api_server.hpp"

namespace nodesmith::simulation {

// What goes wrong between a process and the API server. The probabilities are for each write or each watch
// event.
struct ApiFaults {
  double failed_write = 0;                              // It has no effect.
  double lost_reply = 0;                                // It takes effect, and the writer hears of an error.
  DurationRange write_delay{Duration(2), Duration(2)};  // Each way.
  DurationRange watch_delay{Duration(2), Duration(2)};
  double broken_watch = 0;  // Events are lost until the kind is listed again,
  DurationRange outage{std::chrono::seconds(1), std::chrono::seconds(10)};  // so much later.
  std::function<void()> on_write;  // When one reaches the server. A test may end the process here.
};

// The world as one process sees it. Destroying it is a crash: no callback runs any more, but writes that are
// on their way still arrive.
class Process : public Clock, public Cluster {
 public:
  // The references must outlive the server.
  Process(ApiServer& server, Clock& clock, const ApiFaults& faults, Random& random,
          const std::vector<Kind>& watched);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() override { *self_ = nullptr; }

  [[nodiscard]] Time now() const override { return clock_.now(); }
  void after(Duration delay, std::function<void()> task) override;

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
  struct Stream {
    bool watched = false;
    bool broken = false;
    Time last_delivery;
  };

  void hear(Kind kind, const ApiServer::Change& change);
  void send(std::function<ApiServer::WriteReply(ApiServer&)> write, Done done);

  ApiServer& server_;
  Clock& clock_;
  const ApiFaults& faults_;
  Random& random_;
  Cache cache_;
  std::array<Stream, kKindCount> streams_;
  std::shared_ptr<Process*> self_ = std::make_shared<Process*>(this);  // Null once it has ended.
};

}  // namespace nodesmith::simulation
