#include "providers/aws/live/tagging.hpp"

#include <algorithm>
#include <set>

#include "catalog/ec2/labels.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

// CreateTags shares its rate limit with the calls that matter.
constexpr Duration kBetweenTags = 1s;

bool needs_tags(const Cache& cache, const NodeClaimRecord* claim) {
  return claim != nullptr && !claim->meta.deleted && !claim->status.node_name.empty() &&
         !claim->meta.annotations.contains(annotation::kClusterTagged) &&
         cache.is_ours(claim->spec->node_class);
}

Meta on_demand(Meta meta) {
  meta.labels[label::kCapacityType] = capacity_type::kOnDemand;
  for (const std::string_view key : {kReservationIdLabel, kReservationTypeLabel, kInterruptibleLabel})
    meta.labels.erase(key);
  return meta;
}

}  // namespace

Tagger::Tagger(AwsContext& context, Instances& instances)
    : context_(context),
      instances_(instances),
      queue_(context.clock, [this](const std::string& name) { tag(name); }) {}

void Tagger::start() {
  // Drift is detected from this list too.
  context_.repeat("listing instances", 1min, 1min, [this](const Completion& done) {
    instances_.list([this, done](const Outcome& error, const std::vector<Ec2Instance>&) {
      if (!error && !context_.read_only) relabel_unreserved();
      done(error);
    });
  });
  if (context_.read_only) return;
  const auto consider = [this](const NodeClaimRecord* before, const NodeClaimRecord* after) {
    if (!needs_tags(context_.cache(), after) || needs_tags(context_.cache(), before)) return;
    next_turn_ = std::max(next_turn_ + kBetweenTags, context_.clock.now());
    queue_.add_at(after->meta.name, next_turn_);
  };
  for (const auto& claim : context_.cache().node_claims.all()) consider(nullptr, claim.get());
  context_.cache().node_claims.on_change(consider);
}

void Tagger::tag(const std::string& claim_name) {
  const auto claim = context_.cache().node_claims.find(claim_name);
  if (!needs_tags(context_.cache(), claim.get())) return;
  const Completion annotate = [this, claim_name, next = queue_.then(claim_name, 1min)](const Outcome& error) {
    context_.log_error("tagging an instance", error);
    const auto latest = context_.cache().node_claims.find(claim_name);
    if (error || !latest) return next(std::nullopt);
    Meta tagged = latest->meta;
    tagged.annotations[annotation::kTagged] = "true";
    tagged.annotations[annotation::kClusterTagged] = "true";
    context_.cluster.update_meta(Kind::kNodeClaim, latest->meta, tagged, next);
  };
  instances_.describe(
      instance_id_of(*claim), claim->meta.labels.get(label::kZone),
      [this, claim, annotate](const Outcome& error, const std::optional<Ec2Instance>& instance) {
        if (error) return annotate(error);
        if (!instance)
          return annotate(Error{.message = "EC2 does not list the instance of a registered node"});
        instances_.is_ours(*instance) ? write_tags(*claim, *instance, annotate) : annotate(std::nullopt);
      });
}

void Tagger::write_tags(const NodeClaimRecord& claim, const Ec2Instance& instance, const Completion& done) {
  Labels missing;
  missing["Name"] = claim.status.node_name;
  missing[kNodeClaimTag] = claim.meta.name;
  missing[kClusterTag] = context_.settings.cluster_name;
  for (const auto& [key, value] : instance.tags) missing.erase(key);
  if (missing.empty()) return done(std::nullopt);
  AwsCall call{Service::kEc2, "CreateTags", {{"ResourceId.1", instance.id}}};
  add_tags(call.parameters, "Tag", missing);
  context_.client.send(std::move(call), {}, done);
}

// A write that fails is made again after the next list.
void Tagger::relabel_unreserved() {
  const auto is_reserved = [](const Meta& meta) {
    return meta.labels.get(label::kCapacityType) == capacity_type::kReserved;
  };
  for (const auto& claim : context_.cache().node_claims.all()) {
    const Ec2Instance* instance = instances_.listed(instance_id_of(*claim));
    if (instance == nullptr || instance->state != "running" ||
        instance->capacity_type != capacity_type::kOnDemand)
      continue;
    if (is_reserved(claim->meta))
      context_.cluster.update_meta(Kind::kNodeClaim, claim->meta, on_demand(claim->meta), [](const auto&) {});
    const auto node = context_.cache().node_of(*claim);
    if (node && is_reserved(node->meta))
      context_.cluster.update_meta(Kind::kNode, node->meta, on_demand(node->meta), [](const auto&) {});
  }
}

void watch_zonal_shifts(AwsContext& context, Ec2Availability& availability) {
  context.repeat("reading zonal shifts", 0s, 30s, [&context, &availability](const Completion& done) {
    if (context.facts.arn.empty())
      return done(Error{.message = "the cluster's ARN is unknown: " + context.facts.why_no_cidr});
    context.client.send(
        {.service = Service::kZonalShift,
         .action = "GetManagedResource",
         .path = "/managedresources/" + percent_encoded(context.facts.arn)},
        [&availability](Field resource) {
          std::set<std::string> zone_ids;
          for (const std::string_view list : {"zonalShifts", "autoshifts"}) {
            for (const Field shift : resource[list].items()) {
              if (shift["appliedStatus"].text_or("") == "APPLIED") zone_ids.emplace(shift["awayFrom"].text());
            }
          }
          availability.set_shifted_zones(std::move(zone_ids));
        },
        done);
  });
}

}  // namespace nodesmith::aws
