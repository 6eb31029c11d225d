#include "providers/aws/classes/ec2_class.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "providers/aws/api/encoding.hpp"

namespace nodesmith::aws {
namespace {

std::string requirements_json(const Requirements& requirements) {
  std::vector<Requirement> expressions;
  for (const auto& [key, values] : requirements) {
    for (Requirement& expression : values.expressions(key)) expressions.push_back(std::move(expression));
  }
  std::ranges::stable_sort(expressions, {}, [](const Requirement& one) { return one.key.size(); });
  std::vector<std::string> items;
  for (auto& [key, op, values] : expressions) {
    Pairs members{{"key", json_string(key)}, {"operator", json_string(name_of(op))}};
    for (std::string& value : values) value = json_string(value);
    if (!values.empty()) members.emplace_back("values", json_list(values));
    items.push_back(json_object(members));
  }
  return json_list(items);
}

Pairs members_of(const Subnet& subnet) {
  return {{"id", json_string(subnet.id)},
          {"zone", json_string(subnet.zone)},
          {"zoneID", json_string(subnet.zone_id)}};
}

Pairs members_of(const SecurityGroup& group) {
  return {{"id", json_string(group.id)}, {"name", json_string(group.name)}};
}

Pairs members_of(const Image& image) {
  Pairs members{{"id", json_string(image.id)},
                {"name", json_string(image.name)},
                {"requirements", requirements_json(image.runs_on)}};
  if (image.deprecated) members.emplace_back("deprecated", "true");
  return members;
}

Pairs members_of(const Reservation& reservation) {
  Pairs members{{"id", json_string(reservation.id)},
                {"availabilityZone", json_string(reservation.zone)},
                {"instanceType", json_string(reservation.type)},
                {"instanceMatchCriteria", json_string(reservation.match_criteria)},
                {"ownerID", json_string(reservation.owner)},
                {"reservationType", json_string(reservation.capacity_block ? "capacity-block" : "default")},
                {"interruptible", reservation.interruptible ? "true" : "false"},
                {"state", json_string(reservation.expiring ? "expiring" : "active")}};
  if (reservation.end) members.emplace_back("endTime", json_string(format_time(*reservation.end)));
  return members;
}

std::vector<std::string> objects_of(const auto& entries) {
  std::vector<std::string> objects;
  objects.reserve(entries.size());
  for (const auto& entry : entries) objects.push_back(json_object(members_of(entry)));
  return objects;
}

std::string list_or_null(const auto& entries) {
  return entries.empty() ? "null" : json_list(objects_of(entries));
}

ClassStatus read_status(Field object, Notices& notices) {
  const Field written = object["status"];
  ClassStatus status;
  for (const Field entry : written["subnets"].items())
    status.subnets.push_back({text_of(entry["id"]), text_of(entry["zone"]), text_of(entry["zoneID"])});
  for (const Field entry : written["securityGroups"].items())
    status.security_groups.push_back({text_of(entry["id"]), text_of(entry["name"])});
  status.images = read_status_images(object, notices);
  for (const Field entry : written["capacityReservations"].items()) {
    status.reservations.push_back(
        {text_of(entry["id"]), text_of(entry["availabilityZone"]), text_of(entry["instanceType"]),
         text_of(entry["instanceMatchCriteria"]), text_of(entry["ownerID"]),
         parse_time(entry["endTime"].text_or("")), entry["reservationType"].text_or("") == "capacity-block",
         entry["interruptible"].boolean_or(false), entry["state"].text_or("") == "expiring"});
  }
  status.instance_profile = text_of(written["instanceProfile"]);
  return status;
}

// Selectors are left out: drift from what they select is found on the instance.
std::string hash_of(Field spec, AmiFamily family, std::string_view ca_bundle) {
  std::vector<std::string> parts{concat("family:", static_cast<int>(family)), concat("ca:", ca_bundle)};
  for (const Field entry : spec.entries()) {
    const std::string_view key = entry.key();
    if (key.ends_with("SelectorTerms") || key == "ipPrefixCount" || key == "amiFamily") continue;
    const std::string value = json_of(entry, key == "kubelet" ? ListOrder::kKept : ListOrder::kSorted);
    if (value != "null" && value != "{}" && value != "[]") parts.push_back(concat(key, ':', value));
  }
  std::ranges::sort(parts);
  return std::to_string(fingerprint(join(parts, "\n")));
}

}  // namespace

const Image* ClassStatus::image_for(const Requirements& type_labels) const {
  const auto at =
      std::ranges::find_if(images, [&](const Image& image) { return image.runs_on.overlaps(type_labels); });
  return at != images.end() ? &*at : nullptr;
}

std::string ClassStatus::image_set() const {
  std::vector<std::string> objects = objects_of(images);
  std::ranges::sort(objects);
  return hex(sha256(json_list(objects)));
}

std::string ClassStatus::json() const {
  return json_object(
      {{"subnets", list_or_null(subnets)},
       {"securityGroups", list_or_null(security_groups)},
       {"amis", list_or_null(images)},
       {"capacityReservations", list_or_null(reservations)},
       {"instanceProfile", instance_profile.empty() ? "null" : json_string(instance_profile)}});
}

Ec2Class::Ec2Class(std::shared_ptr<const CustomRecord> source, std::string_view ca_bundle)
    : record(std::move(source)) {
  try {
    Notices ignored;
    status = read_status(record->document->root(), ignored);
    model = read_node_class(record->document->root(), ignored);
    for (const Field tag : spec()["tags"].entries()) tags[tag.key()] = text_of(tag);
    hash = hash_of(spec(), model.family, ca_bundle);
  } catch (const InputError& unreadable) {
    error = unreadable;
  }
}

std::string Ec2Class::alias() const {
  for (const Field term : spec()["amiSelectorTerms"].items()) {
    if (term["alias"]) return text_of(term["alias"]);
  }
  return "";
}

}  // namespace nodesmith::aws
