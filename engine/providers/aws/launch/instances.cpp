#include "providers/aws/launch/instances.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "providers/aws/live/identity.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGathering = 100ms;
constexpr std::size_t kMostIds = 200;  // The values that one filter takes.

Ec2Instance read_instance(Field item, Time now) {
  Ec2Instance instance;
  instance.id = item["instanceId"].text();
  instance.type = text_of(item["instanceType"]);
  instance.zone = text_of(item["placement"]["availabilityZone"]);
  instance.image = text_of(item["imageId"]);
  instance.subnet = text_of(item["subnetId"]);
  // An ordinary instance may be counted against an open reservation that it never asked for.
  if (item["capacityReservationSpecification"]["capacityReservationPreference"].text_or("") ==
      "capacity-reservations-only")
    instance.reservation = text_of(item["capacityReservationId"]);
  const bool spot = item["spotInstanceRequestId"] || item["instanceLifecycle"].text_or("") == "spot";
  instance.capacity_type = spot                           ? capacity_type::kSpot
                           : instance.reservation.empty() ? capacity_type::kOnDemand
                                                          : capacity_type::kReserved;
  instance.placement_group = text_of(item["placement"]["groupId"]);
  instance.partition = text_of(item["placement"]["partitionNumber"]);
  instance.launched = parse_time(item["launchTime"].text_or("")).value_or(now);
  // A stop and a start reset launchTime, but the primary interface stays attached.
  for (const Field interface : item["networkInterfaceSet"].items()) {
    const auto attached = parse_time(interface["attachment"]["attachTime"].text_or(""));
    instance.launched = std::min(instance.launched, attached.value_or(Time::max()));
  }
  instance.state = text_of(item["instanceState"]["name"]);
  for (const Field group : item["groupSet"].items())
    instance.security_groups.push_back(text_of(group["groupId"]));
  std::ranges::sort(instance.security_groups);
  instance.tags = read_tags(item["tagSet"]);
  instance.described = now;
  return instance;
}

// EC2 takes no page size together with ids.
AwsCall paged_listing() { return {Service::kEc2, "DescribeInstances", {{"MaxResults", "1000"}}}; }

template <typename Waiters>
std::vector<std::string> ids_in(const std::map<std::string, Waiters>& batch) {
  const auto ids = std::views::keys(batch);
  return {ids.begin(), ids.end()};
}

template <typename Waiters>
std::map<std::string, Waiters> take_batch(std::map<std::string, Waiters>& queue) {
  std::map<std::string, Waiters> batch;
  while (!queue.empty() && batch.size() < kMostIds) batch.insert(queue.extract(queue.begin()));
  return batch;
}

}  // namespace

bool Instances::has_our_tags(const Ec2Instance& instance) const {
  const std::string& cluster = context_.settings.cluster_name;
  const Labels& tags = instance.tags;
  // Karpenter before 1.1 set only the older tag.
  const bool of_cluster = tags.contains(kClusterTag) ? tags.get(kClusterTag) == cluster
                                                     : tags.get(concat(kOwnerTagPrefix, cluster)) == "owned";
  return of_cluster && tags.contains(kNodeClassLabel) && tags.contains(label::kNodePool);
}

bool Instances::is_ours(const Ec2Instance& instance) const {
  if (!has_our_tags(instance)) return false;
  const std::string token = instance.tags.get(annotation::kLaunchToken);
  if (const std::string_view mark = mark_on(token); !mark.empty()) return mark == cluster_mark(context_);
  // It has only the name to show, which a cluster before this one may have had.
  if (instance.launched < context_.identity.created) return false;
  // Outside EKS, another cluster may have that name even now.
  return context_.identity.confirmed_by_eks || !context_.cache().nodes_with(instance.provider_id()).empty() ||
         was_launched_for_node_claim(instance);
}

// A claim that was restored from another cluster's backup is younger than the instance that it names.
bool Instances::was_launched_for_node_claim(const Ec2Instance& instance) const {
  constexpr Duration kClockSkew = 1min;
  const std::string token = instance.tags.get(annotation::kLaunchToken);
  return std::ranges::any_of(context_.cache().node_claims.all(), [&](const auto& claim) {
    return claim->meta.created <= instance.launched + kClockSkew &&
           (instance_id_of(*claim) == instance.id ||
            (!token.empty() && claim->meta.annotations.get(annotation::kLaunchToken) == token));
  });
}

void Instances::fetch(AwsCall call, Many done) {
  context_.client.fetch<std::vector<Ec2Instance>>(
      std::move(call),
      [asked = context_.clock.now()](Field page, std::vector<Ec2Instance>& instances) {
        for (const Field reservation : page["reservationSet"].items()) {
          for (const Field item : reservation["instancesSet"].items())
            instances.push_back(read_instance(item, asked));
        }
      },
      std::move(done));
}

void Instances::describe(const std::string& id, const std::string& zone, One done) {
  if (to_describe_.empty()) {
    context_.clock.after(kGathering, [this] {
      while (!to_describe_.empty()) describe_by_filter(take_batch(to_describe_));
    });
  }
  DescribeRequest& request = to_describe_[id];
  if (!zone.empty()) request.zone = zone;
  request.waiters.push_back(std::move(done));
}

// A filter is the first choice, since one unknown id among a call's own fails it for all. But while a zone is
// disrupted, EC2 answers only calls that name instances of other zones.
void Instances::describe_by_filter(DescribeBatch batch) {
  if (context_.clock.now() < by_id_until_) return describe_zone_by_zone(batch);
  AwsCall call = paged_listing().filter("instance-id", ids_in(batch));
  fetch(std::move(call),
        [this, batch = std::move(batch)](const Outcome& error, const std::vector<Ec2Instance>& found) {
          if (!error || error->is_denial() || error->is_throttling()) return answer(batch, error, found);
          by_id_until_ = context_.clock.now() + 5min;
          describe_zone_by_zone(batch);
        });
}

void Instances::describe_zone_by_zone(const DescribeBatch& batch) {
  std::map<std::string, DescribeBatch> groups;
  for (const auto& [id, request] : batch) groups[request.zone.empty() ? id : request.zone][id] = request;
  for (auto& [zone, group] : groups) describe_by_id(std::move(group));
}

void Instances::describe_by_id(DescribeBatch batch) {
  AwsCall call{Service::kEc2, "DescribeInstances"};
  add_list(call.parameters, "InstanceId", ids_in(batch));
  fetch(std::move(call),
        [this, batch = std::move(batch)](const Outcome& error, const std::vector<Ec2Instance>& found) {
          if (!error || !error->code.starts_with("InvalidInstanceID.")) return answer(batch, error, found);
          if (batch.size() == 1) return answer(batch, std::nullopt, {});
          for (const auto& entry : batch) describe_by_id({entry});
        });
}

void Instances::answer(const DescribeBatch& batch, const Outcome& error,
                       const std::vector<Ec2Instance>& found) {
  for (const auto& [id, request] : batch) {
    const auto at = std::ranges::find(found, id, &Ec2Instance::id);
    for (const One& done : request.waiters)
      done(error, at != found.end() ? std::optional(*at) : std::nullopt);
  }
}

void Instances::describe_fleet(const std::string& token, Many done) {
  fetch(paged_listing().filter(concat("tag:", annotation::kLaunchToken), token),
        [this, token, done = std::move(done)](const Outcome& error, std::vector<Ec2Instance> found) {
          std::erase_if(found, [&](const Ec2Instance& one) {
            return !is_ours(one) || one.tags.get(annotation::kLaunchToken) != token;
          });
          done(error, std::move(found));
        });
}

void Instances::list(Many done) {
  const std::vector<std::string> live{"pending", "running", "stopping", "stopped", "shutting-down"};
  fetch(paged_listing()
            .filter("instance-state-name", live)
            .filter(concat("tag:", kOwnerTagPrefix, context_.settings.cluster_name), "owned")
            .filter("tag-key", std::string(kNodeClassLabel)),
        [this, done = std::move(done)](const Outcome& error, std::vector<Ec2Instance> found) {
          if (error) return done(error, {});
          std::erase_if(found, [this](const Ec2Instance& one) {
            return !has_our_tags(one) || one.state == "terminated";
          });
          const std::map<std::string, Ec2Instance> before = std::exchange(listed_, {});
          for (const Ec2Instance& now : found) {
            listed_.emplace(now.id, now);
            const auto then = before.find(now.id);
            if (then == before.end() || then->second.security_groups != now.security_groups ||
                !now.reservation.empty())
              context_.announce_change();
          }
          done(std::nullopt, std::move(found));
        });
}

const Ec2Instance* Instances::listed(const std::string& id) const {
  const auto at = listed_.find(id);
  return at != listed_.end() ? &at->second : nullptr;
}

void Instances::terminate(const Ec2Instance& instance, Completion done) {
  if (!is_ours(instance)) {
    const Error error{.message = concat("instance ", instance.id,
                                        " is not shown to be this cluster's, so it is left running")};
    return context_.clock.after(0s, [error, done = std::move(done)] { done(error); });
  }
  if (to_terminate_.empty()) {
    context_.clock.after(kGathering, [this] {
      while (!to_terminate_.empty()) send_terminations(take_batch(to_terminate_));
    });
  }
  to_terminate_[instance.id].push_back(std::move(done));
}

void Instances::send_terminations(std::map<std::string, std::vector<Completion>> batch) {
  AwsCall call{Service::kEc2, "TerminateInstances"};
  add_list(call.parameters, "InstanceId", ids_in(batch));
  context_.client.send(std::move(call), {}, [this, batch = std::move(batch)](const Outcome& error) {
    for (const auto& entry : batch) {
      // One instance that is protected or gone fails the call for all.
      if (error && !error->transient && !error->code.empty() && batch.size() > 1) {
        send_terminations({entry});
        continue;
      }
      for (const Completion& done : entry.second) done(error);
    }
  });
}

}  // namespace nodesmith::aws
