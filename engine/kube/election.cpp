#include "kube/election.hpp"

#include <algorithm>
#include <utility>

#include "kube/json.hpp"
#include "kube/paths.hpp"
#include "model/text.hpp"

namespace nodesmith::kube {
namespace {

using std::chrono::seconds;

constexpr seconds kLeaseDuration(15);
constexpr seconds kRenewDeadline(10);
constexpr seconds kRetryPeriod(2);
// Short enough for a second try within the deadline.
constexpr seconds kRequestTimeout(3);

constexpr std::size_t kDecimals = 6;  // The API server takes no other number in a Lease.

}  // namespace

Election::Election(Terms terms, Client& client) : terms_(std::move(terms)), client_(client) { attempt(); }

void Election::send(std::string method, std::string body, Client::Done done) {
  std::string path = method == "POST" ? collection_path(kLeases, terms_.namespace_name)
                                      : object_path(kLeases, terms_.namespace_name, terms_.name);
  client_.send({std::move(method), std::move(path), std::move(body), Lane::kExpress, /*patient=*/false,
                kRequestTimeout},
               [this, done = std::move(done)](Reply reply) {
                 if (reply.ok()) {
                   const auto lease = parse_object(reply.body);
                   if (!lease) return done({.status = 502, .error = "the reply is no Lease"});
                   observe(lease->root());
                 }
                 done(std::move(reply));
               });
}

void Election::observe(Field lease) {
  std::string version = text_at(lease["metadata"], "resourceVersion");
  if (version == version_) return;
  const Field spec = lease["spec"];
  version_ = version;
  holder_ = text_at(spec, "holderIdentity");
  transitions_ = parse_integer(text_at(spec, "leaseTransitions")).value_or(0);
  expired_ = false;
  const std::int64_t duration =
      parse_integer(text_at(spec, "leaseDurationSeconds")).value_or(kLeaseDuration.count());
  client_.clock().after(seconds(duration), [this, version = std::move(version)] {
    if (version == version_) expired_ = true;
  });
}

void Election::attempt() {
  if (stopped_) return;
  busy_ = true;
  send("GET", "", [this](const Reply& reply) {
    if (stopped_ || (!reply.ok() && reply.status != 404)) return end_attempt(reply);
    const bool taken = !holder_.empty() && holder_ != terms_.identity;
    if (leading_ && taken) lose("it is now held by " + holder_);
    // A Lease that someone deleted is its last holder's for as long as it would have been.
    if (stopped_ || (taken && !expired_)) return end_attempt({.status = 200});
    claim(reply.ok());
  });
}

void Election::claim(bool exists) {
  const std::string now = json_string(format_fine_time(client_.clock().now(), kDecimals));
  std::string spec = concat(R"("holderIdentity":)", json_string(terms_.identity),
                            R"(,"leaseDurationSeconds":)", kLeaseDuration.count(), R"(,"renewTime":)", now);
  if (!exists || holder_ != terms_.identity)
    spec += concat(R"(,"acquireTime":)", now, R"(,"leaseTransitions":)", exists ? transitions_ + 1 : 0);
  const std::string metadata =
      exists ? R"("resourceVersion":)" + json_string(version_) : R"("name":)" + json_string(terms_.name);

  const std::int64_t number = ++written_;
  client_.clock().after(kRenewDeadline, [this, number] {
    outdated_ = number;
    if (leading_ && confirmed_ <= number)
      lose(concat("it could not be renewed for ", format_duration(kRenewDeadline)));
  });
  send(exists ? "PATCH" : "POST",
       concat(R"({"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{)", metadata,
              R"(},"spec":{)", spec, "}}"),
       [this, number](const Reply& reply) {
         if (reply.ok() && number > outdated_ && !stopped_) {
           confirmed_ = number;
           terms_.on_renewed();
           if (!std::exchange(leading_, true)) terms_.on_won();
         }
         end_attempt(reply);
       });
}

void Election::end_attempt(const Reply& reply) {
  busy_ = false;
  if (resigned_) return release();
  if (stopped_) return;
  const bool first = std::exchange(first_try_, false);
  if (!reply.ok() && reply.status != 409) {
    const bool refused = reply.status == 403 || reply.status == 404 || reply.status == 422;
    terms_.on_trouble(
        explain(reply, client_, concat("take the Lease ", terms_.namespace_name, '/', terms_.name)),
        first && refused);
  }
  client_.clock().after(kRetryPeriod, [this] { attempt(); });
}

void Election::lose(const std::string& why) {
  leading_ = false;
  stopped_ = true;
  terms_.on_lost(why);
}

void Election::resign(std::function<void()> done) {
  leading_ = false;
  stopped_ = true;
  resigned_ = std::move(done);
  if (!busy_) release();
}

// It reads first, since a write whose reply was lost may have changed the Lease.
void Election::release() {
  auto done = std::exchange(resigned_, {});
  if (written_ == 0) return client_.clock().after({}, std::move(done));
  send("GET", "", [this, done = std::move(done)](const Reply& reply) {
    if (!reply.ok() || holder_ != terms_.identity) return done();
    send("PATCH",
         concat(R"({"metadata":{"resourceVersion":)", json_string(version_),
                R"(},"spec":{"holderIdentity":"","leaseDurationSeconds":1}})"),
         [done](const Reply&) { done(); });
  });
}

}  // namespace nodesmith::kube
