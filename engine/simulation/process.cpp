#include "simulation/process.hpp"

#include <algorithm>
#include <utility>

#include "cluster/encode.hpp"

namespace nodesmith::simulation {

Process::Process(ApiServer& server, Clock& clock, const ApiFaults& faults, Random& random,
                 const std::vector<Kind>& watched)
    : server_(server),
      clock_(clock),
      faults_(faults),
      random_(random),
      cache_(server.state().resource(Kind::kNodeClass), watched) {
  cache_.set_default_spreads(server.state().other_objects().default_spreads);
  server.add_other_objects(cache_);
  for (const Kind kind : watched) {
    streams_.at(static_cast<std::size_t>(kind)).watched = true;
    server.list(kind, cache_);
  }
  server.watch([self = self_](Kind kind, const ApiServer::Change& change) {
    if (*self != nullptr) (*self)->hear(kind, change);
  });
}

void Process::after(Duration delay, std::function<void()> task) {
  clock_.after(delay, [self = self_, task = std::move(task)] {
    if (*self != nullptr) task();
  });
}

void Process::hear(Kind kind, const ApiServer::Change& change) {
  Stream& stream = streams_.at(static_cast<std::size_t>(kind));
  if (!stream.watched || stream.broken) return;
  stream.broken = random_.happens(faults_.broken_watch);
  stream.last_delivery = std::max(
      stream.last_delivery, now() + random_.within(stream.broken ? faults_.outage : faults_.watch_delay));
  if (!stream.broken) {
    after(stream.last_delivery - now(), [this, change] { change(cache_); });
    return;
  }
  after(faults_.watch_delay.most, [this, kind, &stream] { cache_.set_behind(kind, stream.broken); });
  after(stream.last_delivery - now(), [this, kind, &stream] {
    stream.broken = false;
    cache_.set_behind(kind, false);
    server_.list(kind, cache_);
  });
}

void Process::send(std::function<ApiServer::WriteReply(ApiServer&)> write, Done done) {
  const bool fails = random_.happens(faults_.failed_write);
  const bool unanswered = fails || random_.happens(faults_.lost_reply);
  clock_.after(
      random_.within(faults_.write_delay),
      [self = self_, &server = server_, &faults = faults_, fails, unanswered,
       way_back = random_.within(faults_.write_delay), write = std::move(write), done = std::move(done)] {
        server.serves_controller = true;
        ApiServer::WriteReply reply = fails ? ApiServer::WriteReply() : write(server);
        server.serves_controller = false;
        if (unanswered) reply = {WriteError{WriteError::Cause::kUnknown, "the connection was lost"}};
        if (faults.on_write) faults.on_write();
        if (*self == nullptr) return;
        (*self)->after(way_back, [self, reply = std::move(reply), done] {
          if (reply.change) reply.change((*self)->cache_);
          if (done) done(reply.error);
        });
      });
}

void Process::create(const NodeClaimRecord& claim, Done done) {
  send([claim](ApiServer& server) { return server.create(claim); }, std::move(done));
}

void Process::create(const NodeRecord& node, Done done) {
  send([node](ApiServer& server) { return server.create(node); }, std::move(done));
}

void Process::create(const PublishedSlice& slice, Done done) {
  send([slice](ApiServer& server) { return server.create(slice); }, std::move(done));
}

void Process::update_meta(Kind kind, const Meta& before, const Meta& after, Done done) {
  send([=](ApiServer& server) { return server.update_meta(kind, before, after); }, std::move(done));
}

void Process::update(const NodeRecord& before, const NodeRecord& after, Done done) {
  send([=](ApiServer& server) { return server.update(before, after); }, std::move(done));
}

void Process::update_status(const NodeClaimRecord& before, const NodeClaimStatus& after, Done done) {
  send([=](ApiServer& server) { return server.update_status(before, after); }, std::move(done));
}

void Process::update_status(const PoolRecord& before, const PoolStatus& after, Done done) {
  send([meta = before.meta, patch = kube::patch(before, after)](
           ApiServer& server) { return server.patch(Kind::kNodePool, meta, patch); },
       std::move(done));
}

void Process::update_status(Kind kind, const CustomRecord& before, const Conditions& after,
                            const std::string& fields, Done done) {
  send([kind, meta = before.meta, patch = kube::patch(before, after, fields)](
           ApiServer& server) { return server.patch(kind, meta, patch); },
       std::move(done));
}

void Process::remove(const ObjectRef& object, std::optional<std::int64_t> grace_seconds, Done done) {
  if (server_.on_request && object.kind == Kind::kPod) server_.on_request(object, cache_);
  send([=](ApiServer& server) { return server.remove(object, grace_seconds); }, std::move(done));
}

void Process::bind(const ObjectRef& pod, const std::string& node, Done done) {
  if (server_.on_request) server_.on_request(pod, cache_);
  send([=](ApiServer& server) { return server.bind(pod, node); }, std::move(done));
}

void Process::evict(const ObjectRef& pod, Done done) {
  if (server_.on_request) server_.on_request(pod, cache_);
  send([=](ApiServer& server) { return server.evict(pod); }, std::move(done));
}

void Process::record(Event event) {
  if (server_.on_event) server_.on_event(event);
}

}  // namespace nodesmith::simulation
