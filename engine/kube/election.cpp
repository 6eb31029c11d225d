#include "kube/election.hpp"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "kube/paths.hpp"

namespace nodesmith::kube {
namespace {

using std::chrono::seconds;

constexpr seconds kRenewDeadline(10);

constexpr std::size_t kDecimals = 6;  // The API server takes no other number in a Lease.

// The API server gives an update of a Lease priority, and a patch none. An update must repeat all that it is
// to keep.
std::string with_spec(const std::string& lease, const nlohmann::json& changes) {
  nlohmann::json object = nlohmann::json::parse(lease);
  object.merge_patch({{"apiVersion", kLeases.api_version}, {"kind", kLeases.kind}, {"spec", changes}});
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Election::Election(ElectionConfig config, ApiClient& client)
    : config_(std::move(config)), client_(client), random_(std::hash<std::string>{}(config_.identity)) {
  attempt();
}

void Election::send(std::string method, std::string body, ApiClient::Done done) {
  std::string path = method == "POST" ? collection_path(kLeases, config_.namespace_name)
                                      : object_path(kLeases, config_.namespace_name, config_.name);
  client_.send({std::move(method), std::move(path), std::move(body), CallPriority::kExempt, /*patient=*/false,
                kLeaseRequestTimeout},
               [this, done = std::move(done)](ApiReply reply) {
                 if (reply.ok()) {
                   const auto lease = parse_object(reply.body);
                   if (!lease || !nlohmann::json::accept(reply.body))
                     return done({.status = 502, .error = "the reply is no Lease"});
                   json_ = reply.body;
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
  if (!leading_) return read_and_acquire();
  acquire_or_renew(/*exists=*/true, [this](const ApiReply& reply) {
    if (!stopped_ && (reply.status == 409 || reply.status == 404)) return read_and_acquire();
    end_attempt(reply);
  });
}

void Election::read_and_acquire() {
  send("GET", "", [this](const ApiReply& reply) {
    if (stopped_ || (!reply.ok() && reply.status != 404)) return end_attempt(reply);
    const bool taken = !holder_.empty() && holder_ != config_.identity;
    if (leading_ && taken) lose("it is now held by " + holder_);
    // A Lease that someone deleted is its last holder's for as long as it would have been.
    if (stopped_ || (taken && !expired_)) return end_attempt({.status = 200});
    const bool exists = reply.ok();
    if (leading_) return acquire_or_renew(exists, [this](const ApiReply& written) { end_attempt(written); });
    config_.may_lead([this, exists](bool allowed) {
      if (!allowed || stopped_) return end_attempt({.status = 200});
      acquire_or_renew(exists, [this](const ApiReply& written) {
        if (!written.ok() || stopped_) return end_attempt(written);
        lead_if_allowed();
      });
    });
  });
}

void Election::lead_if_allowed() {
  config_.may_lead([this](bool allowed) {
    if (stopped_) return end_attempt({.status = 200});
    // Two that stepped back for each other must not meet again.
    if (!allowed)
      return hand_back([this] {
        end_attempt({.status = 200}, Duration(random_() % Duration(kLeaseRetryPeriod).count()));
      });
    if (confirmed_ > outdated_) {
      leading_ = true;
      config_.on_won();
    }
    end_attempt({.status = 200});
  });
}

void Election::acquire_or_renew(bool exists, ApiClient::Done done) {
  const std::string now = format_fine_time(client_.clock().now(), kDecimals);
  nlohmann::json spec{{"holderIdentity", config_.identity},
                      {"leaseDurationSeconds", kLeaseDuration.count()},
                      {"renewTime", now}};
  if (!exists || !leading_) {
    spec["acquireTime"] = now;
    spec["leaseTransitions"] = exists ? transitions_ + 1 : 0;
  }

  const std::int64_t number = ++written_;
  client_.clock().after(kRenewDeadline, [this, number] {
    outdated_ = number;
    if (leading_ && confirmed_ <= number)
      lose(concat("it could not be renewed for ", format_duration(kRenewDeadline)));
  });
  send(exists ? "PUT" : "POST",
       with_spec(exists ? json_ : concat(R"({"metadata":{"name":)", json_string(config_.name), "}}"), spec),
       [this, number, done = std::move(done)](const ApiReply& reply) {
         if (reply.ok() && number > outdated_) confirmed_ = number;
         done(reply);
       });
}

void Election::end_attempt(const ApiReply& reply, Duration extra_pause) {
  busy_ = false;
  if (resigned_) return release();
  if (stopped_) return;
  const bool first = std::exchange(first_try_, false);
  if (!reply.ok() && reply.status != 409) {
    const bool refused = reply.status == 403 || reply.status == 404 || reply.status == 422;
    config_.on_error(
        explain(reply, client_, concat("take the Lease ", config_.namespace_name, '/', config_.name)),
        first && refused);
  }
  client_.clock().after(kLeaseRetryPeriod + extra_pause, [this] { attempt(); });
}

void Election::lose(const std::string& why) {
  leading_ = false;
  stopped_ = true;
  config_.on_lost(why);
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
  send("GET", "", [this, done = std::move(done)](const ApiReply& reply) {
    if (!reply.ok() || holder_ != config_.identity) return done();
    hand_back(done);
  });
}

void Election::hand_back(std::function<void()> done) {
  send("PUT", with_spec(json_, {{"holderIdentity", ""}, {"leaseDurationSeconds", 1}}),
       [done = std::move(done)](const ApiReply&) { done(); });
}

}  // namespace nodesmith::kube
