#include "providers/aws/launch/fleets.hpp"

#include <algorithm>
#include <cassert>
#include <optional>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "providers/aws/live/identity.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

// Fleets gather for as long as a plan's claims keep coming.
constexpr Duration kQuiet = 300ms;
constexpr Duration kLongestGathering = 10s;
constexpr std::size_t kMostMembers = 1000;
constexpr Duration kBetweenLooks = 3s;
constexpr int kLooksBeforeRepeat = 3;
constexpr int kMostSends = 4;
constexpr Duration kRemembered = 20min;  // Longer than any claim stays unlaunched.

enum class FleetStage : std::uint8_t {
  kGathering,  // NodeClaims may join.
  kClosed,     // It is sent once its token is written on all of them.
  kSending,
  kInDoubt,  // EC2 may have made it. Its instances are looked for, and the call may be repeated.
  kSettled,  // It launches nothing more, but a NodeClaim with its token may still take a spare instance.
};

bool suits(const Ec2Instance& instance, const NodeClaimRecord& claim) {
  const Requirements wanted = claim.spec->merged_requirements();
  const auto allows = [&](std::string_view key, const std::string& value) {
    return wanted.find(key) == nullptr || wanted.find(key)->allows(value);
  };
  // A reservation may have ended since, which leaves its instance on demand.
  return allows(label::kInstanceType, instance.type) && allows(label::kZone, instance.zone) &&
         (allows(label::kCapacityType, instance.capacity_type) ||
          (instance.capacity_type == capacity_type::kOnDemand && allows(label::kCapacityType, "reserved")));
}

}  // namespace

struct Fleets::FleetMember {
  NodeClaimRecord node_claim;
  std::vector<Done> waiters;
  bool wanted = true;  // If not, it takes an instance only so that the instance is terminated.
};

struct Fleets::FleetLaunch {
  std::string token;
  FleetStage stage = FleetStage::kGathering;
  std::vector<FleetMember> members;  // Those with no answer yet.
  int tokens_being_written = 0;

  std::optional<FleetRequest> request;  // A fleet of an earlier process has none at first.
  std::optional<AwsCall> call;          // Repeated as it is.
  Labels subnets;
  int sends = 0;

  std::optional<Time> doubt_since;  // The latest time at which it may have been made, unknown to us.
  bool surely_made = false;
  bool looking = false;
  int looks = 0;                   // Since the last send.
  std::set<std::string> seen;      // The ids of all its instances, assigned or not.
  std::vector<Ec2Instance> spare;  // Those that are up, and that no NodeClaim has.

  // The NodeClaim must be a member, as each in `waiting_` is of its fleet.
  [[nodiscard]] auto member(const std::string& uid) {
    const auto at =
        std::ranges::find_if(members, [&](const FleetMember& one) { return one.node_claim.meta.uid == uid; });
    assert(at != members.end());
    return at;
  }
};

void Fleets::start() {
  context_.cache().node_claims.on_change([this](const NodeClaimRecord* before, const NodeClaimRecord* after) {
    if (before == nullptr) last_arrival_ = context_.clock.now();
    if (after != nullptr) return;
    assigned_.erase(before->meta.uid);
    if (const auto at = waiting_.find(before->meta.uid); at != waiting_.end())
      at->second->member(at->first)->wanted = false;
  });
}

const Ec2Instance* Fleets::assigned_to(const std::string& uid) const {
  const auto at = assigned_.find(uid);
  return at != assigned_.end() ? &at->second : nullptr;
}

void Fleets::obtain(const NodeClaimRecord& claim, const Done& done) {
  if (const Ec2Instance* instance = assigned_to(claim.meta.uid)) return done(*instance);
  if (!rejoin(claim, done)) add_to_batch(claim, done);
}

bool Fleets::give_up(const NodeClaimRecord& claim) {
  if (assigned_to(claim.meta.uid) != nullptr || !rejoin(claim, {})) return true;
  return !waiting_.contains(claim.meta.uid);
}

// Makes the claim wait for the fleet that it is in, if that may have an instance for it. With no `done`, the
// claim is no longer wanted.
bool Fleets::rejoin(const NodeClaimRecord& claim, const Done& done) {
  const std::string& uid = claim.meta.uid;
  const std::string token = claim.meta.annotations.get(annotation::kLaunchToken);
  if (!waiting_.contains(uid)) {
    // A claim that was copied from another cluster has no part in that cluster's fleet.
    const std::string_view mark = mark_on(token);
    if (token.empty() || (!mark.empty() && mark != cluster_mark(context_))) return false;
    FleetPtr& known = by_token_[token];
    if (!known)
      known = std::make_shared<FleetLaunch>(
          FleetLaunch{.token = token, .stage = FleetStage::kInDoubt, .doubt_since = context_.clock.now()});
    const bool has_spare =
        std::ranges::any_of(known->spare, [&](const Ec2Instance& one) { return suits(one, claim); });
    if (known->stage == FleetStage::kSettled && !has_spare) return false;
    known->members.push_back({claim});
    waiting_[uid] = known;
  }
  const FleetPtr fleet = waiting_[uid];
  FleetMember& member = *fleet->member(uid);
  if (done) {
    member.waiters.push_back(done);
  } else {
    member.wanted = false;
  }
  if (fleet->stage == FleetStage::kInDoubt) look_later(fleet);
  if (fleet->stage == FleetStage::kSettled) settle(fleet, shortfall_error({}));
  return true;
}

void Fleets::add_to_batch(const NodeClaimRecord& claim, const Done& done) {
  ProviderResult<FleetRequest> planned = plan_fleet(context_, classes_, claim);
  if (const auto* error = std::get_if<ProviderError>(&planned)) return done(*error);
  auto& request = std::get<FleetRequest>(planned);

  last_arrival_ = context_.clock.now();
  if (!std::exchange(timing_, true)) {
    gathering_since_ = last_arrival_;
    context_.clock.after(kQuiet, [this] { close_when_quiet(); });
  }
  FleetPtr& open = gathering_[request.key];
  if (!open) {
    // No two fleets start with the same version of one claim, unless its write failed.
    const std::string seed = concat(claim.meta.uid, ' ', claim.meta.version, ' ',
                                    last_arrival_.time_since_epoch().count(), ' ', ++tokens_);
    open = std::make_shared<FleetLaunch>(FleetLaunch{.token = launch_token(context_, seed)});
    open->request = std::move(request);
    by_token_[open->token] = open;
  }
  const FleetPtr fleet = open;
  fleet->members.push_back({claim, {done}});
  waiting_[claim.meta.uid] = fleet;
  if (fleet->members.size() >= kMostMembers) {
    fleet->stage = FleetStage::kClosed;
    gathering_.erase(fleet->request->key);
  }

  // What the instance is launched from goes on the claim now, since the class may change before it is
  // adopted.
  const Ec2Class& node_class = *fleet->request->node_class;
  Meta annotated = claim.meta;
  annotated.annotations[annotation::kLaunchToken] = fleet->token;
  annotated.annotations[annotation::kClassHash] = node_class.hash;
  annotated.annotations[annotation::kClassHashVersion] = kClassHashVersion;
  annotated.annotations[annotation::kProfile] = node_class.status.instance_profile;
  ++fleet->tokens_being_written;
  context_.cluster.update_meta(
      Kind::kNodeClaim, claim.meta, annotated,
      [this, fleet, uid = claim.meta.uid](const std::optional<WriteError>& error) {
        --fleet->tokens_being_written;
        if (error) {
          const auto at = fleet->member(uid);
          answer(*at,
                 ProviderError{.message = concat("cannot note the launch on the claim: ", error->message)});
          fleet->members.erase(at);
        }
        send_if_ready(fleet);
      });
}

void Fleets::close_when_quiet() {
  const Time due = std::min(last_arrival_ + kQuiet, gathering_since_ + kLongestGathering);
  if (due > context_.clock.now())
    return context_.clock.after(due - context_.clock.now(), [this] { close_when_quiet(); });
  timing_ = false;
  for (const auto& [key, fleet] : std::exchange(gathering_, {})) {
    fleet->stage = FleetStage::kClosed;
    send_if_ready(fleet);
  }
}

void Fleets::send_if_ready(const FleetPtr& fleet) {
  if (fleet->stage == FleetStage::kClosed && fleet->tokens_being_written == 0) send(fleet);
}

void Fleets::send(const FleetPtr& fleet) {
  fleet->stage = FleetStage::kSending;
  fleet->looks = 0;
  ++fleet->sends;
  Join templates([this, fleet](const Outcome& error) {
    if (error) return conclude(fleet, Error{error->action, error->code, error->message}, {});
    const FleetRequest& request = *fleet->request;
    if (!fleet->call) {
      for (const FleetOffer& offer : request.offers) {
        const Subnet* subnet = availability_.best_subnet(request.node_class->status.subnets, offer.zone);
        if (subnet != nullptr) fleet->subnets[offer.zone] = subnet->id;
      }
      const auto count = std::ranges::count_if(fleet->members, &FleetMember::wanted);
      if (count == 0) return conclude(fleet, Error{.message = "the claim is being deleted"}, {});
      if (fleet->subnets.empty())
        return conclude(fleet, Error{.message = "its subnets have run out of addresses"}, {});
      fleet->call = create_fleet(request, count, fleet->subnets, fleet->token);
    }
    context_.client.fetch<FleetReply>(
        *fleet->call,
        [this, fleet](Field body, FleetReply& reply) {
          reply = read_fleet_reply(body, *fleet->request, fleet->subnets, context_.clock.now());
        },
        [this, fleet](const Outcome& failed, FleetReply reply) {
          conclude(fleet, failed, std::move(reply));
        });
  });
  for (const LaunchTemplate& wanted : fleet->request->templates) templates_.ensure(wanted, templates.part());
}

void Fleets::conclude(const FleetPtr& fleet, const Outcome& error, FleetReply reply) {
  const bool in_doubt_before = fleet->doubt_since.has_value();
  const bool says_nothing = !error && reply.instances.empty() && reply.refusals.empty();
  const bool may_have_launched = says_nothing || (error && error->maybe_done && !is_shortage(*error));
  if (error) reply.refusals = {{*error}};
  record_reply(reply, *fleet->request, fleet->subnets, availability_);
  for (const Refusal& refusal : reply.refusals) {
    if (!refusal.error.code.starts_with("InvalidLaunchTemplate")) continue;
    for (const LaunchTemplate& lost : fleet->request->templates) templates_.forget(lost.name);
  }

  if (may_have_launched) fleet->doubt_since = context_.clock.now();
  if (says_nothing || (error && error->code == "IdempotentParameterMismatch")) fleet->surely_made = true;
  // That a repeat was refused says nothing of the call before it.
  if (may_have_launched || (error && in_doubt_before)) {
    if (!fleet->surely_made) context_.log_error("launching instances", error);
    fleet->stage = FleetStage::kInDoubt;
    return look_later(fleet);
  }
  assign(*fleet, reply.instances);
  settle(fleet, shortfall_error(reply));
}

void Fleets::look_later(const FleetPtr& fleet) {
  if (std::exchange(fleet->looking, true)) return;
  context_.clock.after(kBetweenLooks, [this, fleet] {
    instances_.describe_fleet(fleet->token, [this, fleet, asked = context_.clock.now()](
                                                const Outcome& error, const std::vector<Ec2Instance>& found) {
      fleet->looking = false;
      handle_lookup(fleet, asked, error, found);
    });
  });
}

void Fleets::handle_lookup(const FleetPtr& fleet, Time asked, const Outcome& error,
                           const std::vector<Ec2Instance>& found) {
  context_.log_error("looking for the instances of a fleet", error);
  if (error) return look_later(fleet);
  assign(*fleet, found);
  if (asked > *fleet->doubt_since + kVisibleWithin) return settle(fleet, shortfall_error({}));
  const bool repeat = ++fleet->looks >= kLooksBeforeRepeat && !fleet->surely_made &&
                      fleet->sends < kMostSends && std::ranges::any_of(fleet->members, &FleetMember::wanted);
  if (repeat && (fleet->request || rebuild_request(*fleet))) return send(fleet);
  if (!fleet->members.empty()) return look_later(fleet);
  // Other claims with its token may still ask.
  context_.clock.after(kRemembered, [this, fleet] {
    if (fleet->members.empty() && !fleet->looking && fleet->stage == FleetStage::kInDoubt) settle(fleet, {});
  });
}

// The members shared one request, so any of them gives it again, as far as the catalog is still the same.
bool Fleets::rebuild_request(FleetLaunch& fleet) {
  std::vector<ProviderResult<FleetRequest>> plans;
  for (const FleetMember& member : fleet.members) {
    if (member.wanted) plans.push_back(plan_fleet(context_, classes_, member.node_claim));
  }
  // It must suit them all, or it would launch instances that none takes.
  for (const auto& plan : plans) {
    const auto* request = std::get_if<FleetRequest>(&plan);
    if (request == nullptr || request->key != std::get<FleetRequest>(plans.front()).key) return false;
  }
  fleet.request = std::get<FleetRequest>(plans.front());
  return true;
}

void Fleets::assign(FleetLaunch& fleet, const std::vector<Ec2Instance>& found) {
  for (const Ec2Instance& instance : found) {
    fleet.surely_made = true;
    if (fleet.seen.insert(instance.id).second) fleet.spare.push_back(instance);
    if (!instance.is_up())
      std::erase_if(fleet.spare, [&](const Ec2Instance& one) { return one.id == instance.id; });
  }
  std::set<std::string> held;
  for (const auto& claim : context_.cache().node_claims.all()) {
    const std::string id = instance_id_of(*claim);
    if (id.empty() || claim->meta.annotations.get(annotation::kLaunchToken) != fleet.token) continue;
    fleet.surely_made = true;
    fleet.seen.insert(id);
    held.insert(id);
  }
  std::erase_if(fleet.spare, [&](const Ec2Instance& one) { return held.contains(one.id); });

  std::ranges::stable_partition(fleet.members, &FleetMember::wanted);
  for (FleetMember& member : std::exchange(fleet.members, {})) {
    const auto at = std::ranges::find_if(
        fleet.spare, [&](const Ec2Instance& one) { return suits(one, member.node_claim); });
    if (at == fleet.spare.end()) {
      fleet.members.push_back(std::move(member));
      continue;
    }
    const auto claim = context_.cache().node_claims.find(member.node_claim.meta.name);
    if (claim && claim->meta.uid == member.node_claim.meta.uid) assigned_[claim->meta.uid] = *at;
    answer(member, *at);
    fleet.spare.erase(at);
  }
}

void Fleets::settle(const FleetPtr& fleet, const ProviderError& error) {
  if (!fleet->spare.empty()) assign(*fleet, {});
  for (const FleetMember& member : std::exchange(fleet->members, {})) answer(member, error);
  if (std::exchange(fleet->stage, FleetStage::kSettled) == FleetStage::kSettled) return;
  fleet->request.reset();
  fleet->call.reset();
  context_.clock.after(kRemembered, [this, token = fleet->token] { by_token_.erase(token); });
}

void Fleets::answer(const FleetMember& member, const ProviderResult<Ec2Instance>& result) {
  waiting_.erase(member.node_claim.meta.uid);
  for (const Done& done : member.waiters) context_.clock.after(0s, [done, result] { done(result); });
}

}  // namespace nodesmith::aws
