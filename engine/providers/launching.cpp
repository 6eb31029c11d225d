#include "providers/launching.hpp"

#include <algorithm>
#include <tuple>

#include "world/names.hpp"

namespace nodesmith {
namespace {

bool holds(const InstanceType& type, const Resources& requests) {
  // A resource that the type does not list comes from an overlay or a device plugin.
  return std::ranges::all_of(requests, [&](const auto& request) {
    return request.second <= type.allocatable.get(request.first, kMostAmount);
  });
}

// Whether the claim asks for no label that other offerings have and this one lacks, as a reservation's id.
bool has_what_is_asked(const Requirements& wanted, const InstanceType& type, const Offering& offering) {
  return std::ranges::all_of(wanted, [&](const auto& entry) {
    if (entry.second.allows_absent() || offering.requirements->find(entry.first) != nullptr) return true;
    return std::ranges::none_of(type.offerings, [&](const Offering& other) {
      return other.requirements->find(entry.first) != nullptr;
    });
  });
}

}  // namespace

std::vector<LaunchChoice> launch_choices(const ClaimRecord& claim, const Catalog& catalog) {
  const Requirements wanted = claim.spec->merged_requirements();
  const ValueSet* names = wanted.find(label::kInstanceType);
  std::vector<LaunchChoice> choices;
  for (const InstanceType& type : catalog.types) {
    if ((names != nullptr && !names->allows(type.name)) || !wanted.overlaps(type.labels) ||
        !holds(type, claim.spec->requests))
      continue;
    for (const Offering& offering : type.offerings) {
      if (offering.available && wanted.overlaps(*offering.requirements) &&
          has_what_is_asked(wanted, type, offering))
        choices.push_back({&type, &offering});
    }
  }
  const std::string planned = claim.meta.annotations.get(annotation::kPlannedType);
  std::ranges::stable_sort(choices, {}, [&](const LaunchChoice& choice) {
    return std::tuple(choice.type->name != planned, choice.offering->price);
  });
  return choices;
}

Machine machine_of(const ClaimRecord& claim, const Catalog& catalog, const LaunchChoice& choice) {
  Requirements all = claim.spec->merged_requirements();
  all.add(choice.type->labels);
  all.add(*choice.offering->requirements);
  Machine machine{.ref = MachineRef{"", claim.meta.name, claim.meta.uid},
                  .capacity = choice.type->capacity,
                  .allocatable = choice.type->allocatable};
  for (const auto& [key, values] : all) {
    if (values.allows_absent()) continue;
    const std::string* usual = catalog.default_labels.find(key);
    const auto value = usual != nullptr && values.allows(*usual) ? *usual : values.any_value();
    if (value) machine.labels[key] = *value;
  }
  return machine;
}

}  // namespace nodesmith
