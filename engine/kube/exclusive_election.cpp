#include "kube/exclusive_election.hpp"

#include "base/text.hpp"
#include "document/scalars.hpp"

namespace nodesmith::kube {

ExclusiveElection::ExclusiveElection(ExclusiveElectionConfig config, ApiClient& client)
    : config_(std::move(config)),
      client_(client),
      others_(config_.lease_names,
              config_.holds_lease ? concat(config_.election.namespace_name, '/', config_.election.name) : "",
              client) {
  config_.election.on_won = [this, on_won = config_.election.on_won] {
    leading_ = true;
    on_won();
  };
  config_.election.may_lead = [this](const LeadAnswer& answer) { look(answer); };
  look_periodically();
}

void ExclusiveElection::look_periodically() {
  look([this](bool is_clear) {
    if (stopped_) return;
    if (is_clear && config_.holds_lease && !election_) election_.emplace(config_.election, client_);
    if (is_clear && !config_.holds_lease && !leading_) config_.election.on_won();
    client_.clock().after(kLeaseRetryPeriod, [this] { look_periodically(); });
  });
}

void ExclusiveElection::look(const LeadAnswer& answer) {
  others_.read([this, answer](const std::string& error) {
    if (stopped_) return answer(false);
    if (leading_ && !error.empty()) config_.election.on_error(error, /*hopeless=*/false);
    const Conflict found = conflict(error);
    if (std::exchange(reported_, found) != found) config_.on_conflict(found);
    answer(found.reason.empty());
  });
}

Conflict ExclusiveElection::conflict(const std::string& error) const {
  if (!config_.veto.empty()) return {config_.veto};
  const std::optional<HeldLease> lease = others_.held();
  if (!lease || (leading_ && !lease->renewed)) return {leading_ ? "" : error};
  const std::string held = concat("the Lease ", lease->key, " is held by ", printable(lease->holder));
  if (!leading_ && !lease->seen_to_change)
    return {held + "; waiting to see whether it is renewed", /*confirmed=*/false};
  const std::size_t slash = lease->key.find('/');
  const std::string name = lease->key.substr(slash + 1);
  return {concat(
      held, ", so Karpenter or another nodesmith manages these NodePools; stop it, or stand by for it with ",
      config_.holds_lease ? "" : "leader election on and ", "--leader-election-namespace=",
      lease->key.substr(0, slash), name == config_.election.name ? "" : " --leader-election-name=" + name)};
}

void ExclusiveElection::resign(std::function<void()> done) {
  stopped_ = true;
  if (election_) return election_->resign(std::move(done));
  client_.clock().after({}, std::move(done));
}

}  // namespace nodesmith::kube
