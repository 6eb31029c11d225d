#include "kube/exclusive_election.hpp"

#include "base/text.hpp"
#include "document/scalars.hpp"

namespace nodesmith::kube {

GuardedElection::GuardedElection(Terms terms, Client& client)
    : terms_(std::move(terms)),
      client_(client),
      others_(terms_.lease_names,
              terms_.holds_lease ? concat(terms_.election.namespace_name, '/', terms_.election.name) : "",
              client) {
  terms_.election.on_won = [this, on_won = terms_.election.on_won] {
    leading_ = true;
    on_won();
  };
  terms_.election.may_lead = [this](const Election::Answer& answer) { look(answer); };
  look_periodically();
}

void GuardedElection::look_periodically() {
  look([this](bool is_clear) {
    if (stopped_) return;
    if (is_clear && terms_.holds_lease && !election_) election_.emplace(terms_.election, client_);
    if (is_clear && !terms_.holds_lease && !leading_) terms_.election.on_won();
    client_.clock().after(kLeaseRetryPeriod, [this] { look_periodically(); });
  });
}

void GuardedElection::look(const Election::Answer& answer) {
  others_.read([this, answer](const std::string& error) {
    if (stopped_) return answer(false);
    if (leading_ && !error.empty()) terms_.election.on_trouble(error, /*hopeless=*/false);
    const Conflict found = conflict(error);
    if (std::exchange(reported_, found) != found) terms_.on_conflict(found);
    answer(found.reason.empty());
  });
}

Conflict GuardedElection::conflict(const std::string& error) const {
  if (!terms_.veto.empty()) return {terms_.veto};
  const std::optional<HeldLease> lease = others_.held();
  if (!lease || (leading_ && !lease->renewed)) return {leading_ ? "" : error};
  const std::string held = concat("the Lease ", lease->key, " is held by ", printable(lease->holder));
  if (!leading_ && !lease->seen_to_change)
    return {held + "; waiting to see whether it is renewed", /*confirmed=*/false};
  const std::size_t slash = lease->key.find('/');
  const std::string name = lease->key.substr(slash + 1);
  return {concat(
      held, ", so Karpenter or another nodesmith manages these NodePools; stop it, or stand by for it with ",
      terms_.holds_lease ? "" : "leader election on and ", "--leader-election-namespace=",
      lease->key.substr(0, slash), name == terms_.election.name ? "" : " --leader-election-name=" + name)};
}

void GuardedElection::resign(std::function<void()> done) {
  stopped_ = true;
  if (election_) return election_->resign(std::move(done));
  client_.clock().after({}, std::move(done));
}

}  // namespace nodesmith::kube
