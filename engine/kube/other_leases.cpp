#include "kube/other_leases.hpp"

#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "kube/election.hpp"
#include "kube/paths.hpp"
#include "net/encoding.hpp"

namespace nodesmith::kube {

OtherLeases::OtherLeases(std::vector<std::string> names, std::string own_key, ApiClient& client)
    : names_(std::move(names)), own_key_(std::move(own_key)), client_(client) {}

void OtherLeases::read(Done done) {
  if (!reading_.empty()) return waiting_.push_back(std::move(done));
  reading_.push_back(std::move(done));
  read_name(0);
}

void OtherLeases::read_name(std::size_t index) {
  if (index == names_.size()) return finish("");
  ApiCall call{.path = concat(collection_path(kLeases),
                              "?fieldSelector=", net::percent_encoded("metadata.name=" + names_[index])),
               .priority = CallPriority::kExempt,
               .retries = false,
               .timeout = kLeaseRequestTimeout};
  client_.send(std::move(call), [this, index](const ApiReply& reply) {
    const std::string action = concat("list the Leases named ", names_[index], " in all namespaces");
    if (!reply.ok()) return finish(explain(reply, client_, action));
    const auto list = parse_object(reply.body);
    if (!list || !list->root()["items"].is_list())
      return finish(concat("cannot ", action, ": the reply is no Kubernetes list"));
    for (const Field lease : list->root()["items"].items()) {
      if (lease.is_map()) observe(lease);
    }
    read_name(index + 1);
  });
}

void OtherLeases::finish(const std::string& error) {
  const std::vector<Done> served = std::exchange(reading_, std::exchange(waiting_, {}));
  if (!reading_.empty()) read_name(0);
  for (const Done& done : served) done(error);
}

void OtherLeases::observe(Field lease) {
  const Field spec = lease["spec"];
  const std::string key =
      concat(text_at(lease["metadata"], "namespace"), '/', text_at(lease["metadata"], "name"));
  if (key == own_key_) return;
  ObservedLease now{
      {key, text_at(spec, "holderIdentity")}, text_at(spec, "renewTime"), text_at(spec, "leaseTransitions")};
  const auto [at, is_new] = seen_.try_emplace(key);
  ObservedLease& seen = at->second;
  const bool same_holder = now.lease.holder == seen.lease.holder;
  if (same_holder && now.renew_time == seen.renew_time) return;
  now.lease.seen_to_change = !is_new;
  now.lease.renewed =
      now.renew_time != text_at(spec, "acquireTime") || (same_holder && now.transitions == seen.transitions);
  now.serial = seen.serial + 1;
  seen = std::move(now);
  const std::chrono::seconds duration(
      parse_integer(text_at(spec, "leaseDurationSeconds")).value_or(kLeaseDuration.count()));
  client_.clock().after(duration, [&seen, serial = seen.serial] {
    if (serial == seen.serial) seen.expired = true;
  });
}

std::optional<HeldLease> OtherLeases::held() const {
  std::optional<HeldLease> found;
  for (const auto& [key, seen] : seen_) {
    const HeldLease& lease = seen.lease;
    if (seen.expired || lease.holder.empty()) continue;
    if (!found ||
        std::pair(lease.renewed, lease.seen_to_change) > std::pair(found->renewed, found->seen_to_change))
      found = lease;
  }
  return found;
}

}  // namespace nodesmith::kube
