#include "kube/api_cluster.hpp"

#include <utility>

#include "base/text.hpp"
#include "cluster/encode.hpp"
#include "document/json_text.hpp"
#include "kube/paths.hpp"

namespace nodesmith::kube {
namespace {

using Cause = WriteError::Cause;

constexpr ApiResource kEvents{"Event", "v1", "events", true};

std::optional<WriteError> error_of(const ApiReply& reply) {
  if (reply.ok()) return std::nullopt;
  if (reply.status == 404) return WriteError{Cause::kNotFound, reply.error};
  if (reply.status == 409) return WriteError{Cause::kConflict, reply.error};
  const bool refused = reply.status / 100 == 4 && reply.status != 408 && reply.status != 429;
  return WriteError{refused ? Cause::kRefused : Cause::kUnknown, reply.error};
}

}  // namespace

std::string ApiCluster::path_of(const ObjectRef& object) const {
  return object_path(cache_.resource(object.kind), object.namespace_name, object.name);
}

void ApiCluster::write(Kind kind, ApiCall call, Done done) {
  client_.send(std::move(call), [this, kind, done = std::move(done)](const ApiReply& reply) {
    std::optional<WriteError> error = error_of(reply);
    try {
      if (!error) {
        const auto object = parse_object(reply.body);
        if (!object) throw InputError({}, "it is no JSON object");
        cache_.put(kind, object->root());
      }
    } catch (const InputError& unreadable) {
      error = {Cause::kUnknown, concat("the reply cannot be read: ", unreadable.what())};
    }
    if (done) done(error);
  });
}

void ApiCluster::send_patch(Kind kind, const Meta& meta, std::string_view subresource, std::string body,
                            Done done) {
  write(kind, {"PATCH", concat(path_of(ObjectRef::to(kind, meta)), subresource), std::move(body)},
        std::move(done));
}

void ApiCluster::act(ApiCall call, Done done) {
  client_.send(std::move(call), [done = std::move(done)](const ApiReply& reply) {
    if (done) done(error_of(reply));
  });
}

void ApiCluster::create(const NodeClaimRecord& claim, Done done) {
  write(Kind::kNodeClaim, {"POST", collection_path(resource_of(Kind::kNodeClaim)), encode(claim)},
        std::move(done));
}

void ApiCluster::create(const NodeRecord& node, Done done) {
  write(Kind::kNode, {"POST", collection_path(resource_of(Kind::kNode)), encode(node)}, std::move(done));
}

void ApiCluster::create(const PublishedSlice& slice, Done done) {
  write(Kind::kResourceSlice, {"POST", collection_path(resource_of(Kind::kResourceSlice)), slice.json},
        std::move(done));
}

void ApiCluster::update_meta(Kind kind, const Meta& before, const Meta& after, Done done) {
  send_patch(kind, before, "", patch(before, after), std::move(done));
}

void ApiCluster::update(const NodeRecord& before, const NodeRecord& after, Done done) {
  send_patch(Kind::kNode, before.meta, "", patch(before, after), std::move(done));
}

void ApiCluster::update_status(const NodeClaimRecord& before, const NodeClaimStatus& after, Done done) {
  send_patch(Kind::kNodeClaim, before.meta, "/status", patch(before, after), std::move(done));
}

void ApiCluster::update_status(const PoolRecord& before, const PoolStatus& after, Done done) {
  send_patch(Kind::kNodePool, before.meta, "/status", patch(before, after), std::move(done));
}

void ApiCluster::update_status(Kind kind, const CustomRecord& before, const Conditions& after,
                               const std::string& fields, Done done) {
  send_patch(kind, before.meta, "/status", patch(before, after, fields), std::move(done));
}

void ApiCluster::remove(const ObjectRef& object, std::optional<std::int64_t> grace_seconds, Done done) {
  act({"DELETE", path_of(object), deletion(object, grace_seconds)}, std::move(done));
}

void ApiCluster::bind(const ObjectRef& pod, const std::string& node, Done done) {
  act({"POST", path_of(pod) + "/binding", binding(pod, node)}, std::move(done));
}

void ApiCluster::evict(const ObjectRef& pod, Done done) {
  client_.send(
      {.method = "POST", .path = path_of(pod) + "/eviction", .body = eviction(pod), .retries = false},
      [done = std::move(done)](const ApiReply& reply) {
        std::optional<WriteError> error = error_of(reply);
        if (reply.status == 429 || reply.error.find("more than one PodDisruptionBudget") != std::string::npos)
          error->cause = Cause::kBlocked;
        if (done) done(error);
      });
}

void ApiCluster::record(Event event) {
  ApiCall call{.method = "POST",
               .path = collection_path(kEvents, namespace_for(event)),
               .body = encode(event, cache_.resource(event.object.kind), client_.clock().now(), ++events_),
               .priority = CallPriority::kLow,
               .retries = false};
  client_.send(std::move(call), [this, reason = std::move(event.reason)](const ApiReply& reply) {
    if (!reply.ok())
      telemetry_.debug("events", "dropped an event", {{"reason", reason}, {"error", reply.error}});
  });
}

}  // namespace nodesmith::kube
