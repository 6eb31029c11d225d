#include "providers/aws/live/interruptions.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "cluster/names.hpp"
#include "cluster/work_queue.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFailingFor = 2min;

struct InterruptionCause {
  std::string_view kind;    // In metrics.
  std::string_view reason;  // Of the event.
  std::string_view message;
};

constexpr InterruptionCause kNoCause{"no_op"};
constexpr InterruptionCause kSpot{"spot_interrupted", "SpotInterrupted",
                                  "EC2 is taking the spot instance back"};
constexpr InterruptionCause kRebalance{"rebalance_recommendation", "SpotRebalanceRecommendation",
                                       "The spot instance is at a raised risk of interruption"};
constexpr InterruptionCause kStopped{"instance_stopped", "InstanceStopping", "The instance is stopping"};
constexpr InterruptionCause kTerminated{"instance_terminated", "InstanceTerminating",
                                        "The instance is terminating"};
constexpr InterruptionCause kReclaimed{"capacity_reservation_interrupted",
                                       "CapacityReservationInstanceInterrupted",
                                       "The owner of the capacity reservation is taking it back"};
constexpr InterruptionCause kScheduled{"scheduled_change", "InstanceUnhealthy",
                                       "AWS has scheduled maintenance of the instance"};
constexpr InterruptionCause kImpaired{"instance_status_failure", "InstanceUnhealthy",
                                      "The instance is failing EC2's status checks"};
constexpr InterruptionCause kBlockEnding{"capacity_block_expiring", "CapacityBlockExpiring",
                                         "The capacity block is about to end"};

const InterruptionCause& cause_of(Field event) {
  const std::string_view source = event["source"].text_or("");
  const std::string_view type = event["detail-type"].text_or("");
  const Field detail = event["detail"];
  if (event["version"].text_or("") != "0") return kNoCause;
  if (source == "aws.health" && type == "AWS Health Event" && detail["service"].text_or("") == "EC2" &&
      detail["eventTypeCategory"].text_or("") == "scheduledChange")
    return kScheduled;
  if (source != "aws.ec2") return kNoCause;
  if (type == "EC2 Spot Instance Interruption Warning") return kSpot;
  if (type == "EC2 Instance Rebalance Recommendation") return kRebalance;
  if (type == "EC2 Capacity Reservation Instance Interruption Warning") return kReclaimed;
  if (type != "EC2 Instance State-change Notification") return kNoCause;
  const std::string state = lower_case(detail["state"].text_or(""));
  if (state == "stopping" || state == "stopped") return kStopped;
  return state == "shutting-down" || state == "terminated" ? kTerminated : kNoCause;
}

const InterruptionCause& cause_in_status(Field item, Time now) {
  for (const std::string_view check : {"instanceStatus", "systemStatus"}) {
    for (const Field detail : item[check]["details"].items()) {
      const auto since = parse_time(detail["impairedSince"].text_or(""));
      if (detail["status"].text_or("") == "failed" && since && *since + kFailingFor <= now) return kImpaired;
    }
  }
  for (const Field event : item["eventsSet"].items()) {
    // EC2 goes on listing an event for days after it is over.
    const std::string_view description = event["description"].text_or("");
    if (!description.starts_with("[Completed]") && !description.starts_with("[Canceled]")) return kScheduled;
  }
  return kNoCause;
}

Outcome outcome_of(const std::optional<WriteError>& error) {
  if (!error || error->cause == WriteError::Cause::kNotFound) return std::nullopt;
  return Error{.message = error->message};
}

}  // namespace

struct Interruptions::Interruption {
  const InterruptionCause* cause = &kNoCause;
  std::vector<std::string> instances;
};

void Interruptions::start() {
  if (!context_.settings.interruption_queue.empty()) find_queue();
  context_.repeat("checking the status of instances", 30s, 1min,
                  [this](const Completion& done) { check_statuses(done); });
  context_.repeat("leaving capacity blocks", 30s, 1min,
                  [this](const Completion& done) { check_capacity_blocks(done); });
}

void Interruptions::find_queue() {
  const std::string& name = context_.settings.interruption_queue;
  context_.client.send(
      {Service::kSqs, "GetQueueUrl", {{"QueueName", json_string(name)}}},
      [this](Field reply) { queue_url_ = reply["QueueUrl"].text(); },
      [this, &name](const Outcome& error) {
        if (!error) return receive();
        context_.log_error(concat("finding the interruption queue ", name), error);
        context_.clock.after(back_off(++failures_, 1s, 1min), [this] { find_queue(); });
      });
}

void Interruptions::receive() {
  context_.client.fetch<Pairs>(
      {.service = Service::kSqs,
       .action = "ReceiveMessage",
       .parameters = Pairs{{"QueueUrl", json_string(queue_url_)},
                           {"MaxNumberOfMessages", "10"},
                           {"WaitTimeSeconds", "20"},
                           {"VisibilityTimeout", "20"}},
       .timeout = 30s},
      [](Field reply, Pairs& messages) {
        for (const Field message : reply["Messages"].items())
          messages.emplace_back(message["Body"].text_or(""), message["ReceiptHandle"].text());
      },
      [this, asked = context_.clock.now()](const Outcome& error, const Pairs& messages) {
        context_.log_error("reading the interruption queue", error);
        failures_ = error ? failures_ + 1 : 0;
        // A server that does not wait for messages must not be asked without pause.
        const Duration pause = error              ? back_off(failures_, 1s, 20s)
                               : messages.empty() ? std::max(asked + 1s - context_.clock.now(), Duration())
                                                  : Duration();
        Join all([this, pause](const Outcome& unhandled) {
          context_.log_error("handling an interruption", unhandled);
          context_.clock.after(pause, [this] { receive(); });
        });
        for (const auto& [body, receipt] : messages) handle(body, receipt, all.part());
      });
}

void Interruptions::handle(const std::string& body, const std::string& receipt, const Completion& done) {
  Interruption notice;
  try {
    const Document event = read_json(body);
    const Field detail = event.root()["detail"];
    if (detail["instance-id"]) notice.instances.push_back(text_of(detail["instance-id"]));
    for (const Field entity : detail["affectedEntities"].items())
      notice.instances.push_back(text_of(entity["entityValue"]));
    notice.cause = &cause_of(event.root());
  } catch (const InputError&) {
    context_.log_error("reading an interruption",
                       Error{.message = "a message is no EventBridge event, and is dropped"});
  }
  context_.telemetry.count("karpenter_interruption_received_messages_total",
                           {{"message_type", std::string(notice.cause->kind)}});
  // A message that could not be acted on stays in the queue, and comes again.
  act(notice, [=, this](const Outcome& error) {
    if (error) return done(error);
    context_.client.send({Service::kSqs,
                          "DeleteMessage",
                          {{"QueueUrl", json_string(queue_url_)}, {"ReceiptHandle", json_string(receipt)}}},
                         {}, [this, done](const Outcome& failed) {
                           if (!failed)
                             context_.telemetry.count("karpenter_interruption_deleted_messages_total", {});
                           done(failed);
                         });
  });
}

void Interruptions::check_statuses(const Completion& done) {
  if (context_.clock.now() < statuses_denied_until_ || context_.cache().node_claims.size() == 0)
    return done(std::nullopt);
  auto causes = std::make_shared<std::map<std::string, const InterruptionCause*>>();
  Join asked([=, this](const Outcome& error) {
    if (error && error->is_denial()) statuses_denied_until_ = context_.clock.now() + std::chrono::minutes(30);
    Join acted([=](const Outcome& failed) { done(error ? error : failed); });
    for (const auto& [id, cause] : *causes) act({cause, {id}}, acted.part());
  });
  const Reader read = [causes, now = context_.clock.now()](Field page) {
    for (const Field item : page["instanceStatusSet"].items()) {
      if (const InterruptionCause& cause = cause_in_status(item, now); &cause != &kNoCause)
        (*causes)[text_of(item["instanceId"])] = &cause;
    }
  };
  const AwsCall base{Service::kEc2, "DescribeInstanceStatus", {{"MaxResults", "1000"}}};
  const std::vector<std::string> events{"instance-reboot", "system-reboot", "system-maintenance",
                                        "instance-retirement", "instance-stop"};
  context_.client.send(AwsCall(base).filter("instance-status.status", "impaired"), read, asked.part());
  context_.client.send(AwsCall(base).filter("system-status.status", "impaired"), read, asked.part());
  context_.client.send(AwsCall(base).filter("event.code", events), read, asked.part());
}

void Interruptions::check_capacity_blocks(const Completion& done) {
  Interruption notice{&kBlockEnding};
  for (const auto& claim : context_.cache().node_claims.all()) {
    const std::string id = claim->meta.labels.get(kReservationIdLabel);
    const auto node_class = id.empty() ? nullptr : classes_.find(claim->spec->node_class.name);
    const auto is_ending = [&](const Reservation& reservation) {
      return reservation.id == id && reservation.expiring;
    };
    if (node_class && std::ranges::any_of(node_class->status.reservations, is_ending))
      notice.instances.push_back(instance_id_of(*claim));
  }
  act(notice, done);
}

void Interruptions::act(const Interruption& notice, const Completion& done) {
  Join all(done);
  if (notice.cause == &kNoCause || notice.instances.empty()) return;
  for (const auto& claim : context_.cache().node_claims.all()) {
    const std::string id = instance_id_of(*claim);
    if (id.empty() || std::ranges::count(notice.instances, id) == 0 ||
        !context_.cache().is_ours(claim->spec->node_class))
      continue;
    const Labels& labels = claim->meta.labels;
    if (notice.cause == &kSpot)
      availability_.mark_unavailable(
          {std::string(capacity_type::kSpot), labels.get(label::kInstanceType), labels.get(label::kZone)});
    if (notice.cause == &kReclaimed) availability_.set_available(labels.get(kReservationIdLabel), 0);
    if (!claim->meta.deleted)
      record_event(*claim, notice.cause->reason, std::string(notice.cause->message),
                   notice.cause != &kRebalance);
    if (notice.cause != &kRebalance) remove(*claim, notice, all.part());
  }
}

// Tells the drain that it cannot wait for replacements or, if `forced`, for the pods.
void Interruptions::request_drain(const Meta& claim, bool forced, int attempt, const Completion& done) {
  constexpr int kMostAttempts = 5;
  const auto latest = context_.cache().node_claims.find(claim.name);
  if (!latest || latest->meta.uid != claim.uid) return done(std::nullopt);
  Meta marked = latest->meta;
  marked.annotations[annotation::kDrainAtOnce] = "Interrupted";
  const auto deadline = parse_time(marked.annotations.get(annotation::kTerminationDeadline));
  if (forced && (!deadline || *deadline > context_.clock.now()))
    marked.annotations[annotation::kTerminationDeadline] = format_time(context_.clock.now());
  if (marked == latest->meta) return done(std::nullopt);
  context_.cluster.update_meta(
      Kind::kNodeClaim, latest->meta, marked, [=, this](const std::optional<WriteError>& error) {
        // Our own deletion may have come first.
        if (!error || error->cause != WriteError::Cause::kConflict || attempt == kMostAttempts)
          return done(outcome_of(error));
        context_.clock.after(back_off(attempt, 100ms, 2s),
                             [=, this] { request_drain(claim, forced, attempt + 1, done); });
      });
}

void Interruptions::remove(const NodeClaimRecord& claim, const Interruption& notice, const Completion& done) {
  Join both(done);
  // The pods of an instance that has stopped answering will never leave by themselves.
  request_drain(claim.meta, /*forced=*/notice.cause == &kImpaired, 1, both.part());
  if (claim.meta.deleted) return;
  context_.cluster.remove(
      ObjectRef::to(Kind::kNodeClaim, claim.meta), std::nullopt,
      [this, claim, kind = std::string(notice.cause->kind),
       part = both.part()](const std::optional<WriteError>& error) {
        if (!error) {
          record_event(claim, "TerminatingOnInterruption",
                       "The NodeClaim is deleted because of an interruption", true);
          context_.telemetry.info("interruption", "initiating delete from interruption message",
                                  {{"NodeClaim", Named{claim.meta.name}}, {"messageKind", kind}});
          context_.telemetry.count("karpenter_nodeclaims_disrupted_total",
                                   {{"reason", kind},
                                    {"nodepool", claim.pool()},
                                    {"capacity_type", claim.meta.labels.get(label::kCapacityType)}});
        }
        part(outcome_of(error));
      });
}

void Interruptions::record_event(const NodeClaimRecord& claim, std::string_view reason,
                                 const std::string& message, bool warning) {
  context_.cluster.record(
      {ObjectRef::to(Kind::kNodeClaim, claim.meta), std::string(reason), message, warning});
  if (const auto node = context_.cache().node_of(claim))
    context_.cluster.record({ObjectRef::to(Kind::kNode, node->meta), std::string(reason), message, warning});
}

}  // namespace nodesmith::aws
