#include "cluster/launching.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "cluster/names.hpp"
#include "model/instance_types.hpp"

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

bool meets_min_values(const MachineSpec& spec, const std::vector<LaunchChoice>& choices) {
  return std::ranges::all_of(spec.requirements, [&](const NodeClaimRequirement& requirement) {
    if (requirement.min_values <= 1) return true;
    std::set<std::string_view> seen;
    for (const auto& [type, offering] : choices) {
      const ValueSet* values = label_values(*type, *offering, requirement.expression.key);
      if (values != nullptr && values->is_finite())
        seen.insert(values->listed().begin(), values->listed().end());
    }
    // A key that no type or offering speaks of is not for the choices to meet.
    return seen.empty() || std::ssize(seen) >= requirement.min_values;
  });
}

// A type that does not list a requested device is no substitute for one that does.
void prefer_listed_resources(const Resources& requests, std::vector<LaunchChoice>& choices) {
  for (const auto& request : requests) {
    const auto lacks = [&](const LaunchChoice& choice) {
      return !choice.type->allocatable.contains(request.first);
    };
    if (request.second > 0 && !std::ranges::all_of(choices, lacks)) std::erase_if(choices, lacks);
  }
}

void drop_special_types(const MachineSpec& spec, const Requirements& wanted,
                        std::vector<LaunchChoice>& choices) {
  std::set<Specialties> substitutes;
  for (const LaunchChoice& choice : choices) substitutes.insert(unnamed_specialties(choice, wanted));
  std::vector<LaunchChoice> kept = choices;
  std::erase_if(kept, [&](const LaunchChoice& choice) {
    const Specialties own = unnamed_specialties(choice, wanted);
    return std::ranges::any_of(substitutes, [own](Specialties other) { return is_plainer(other, own); });
  });
  if (kept.size() < choices.size() && meets_min_values(spec, kept)) choices = std::move(kept);
}

}  // namespace

Specialties unnamed_specialties(const LaunchChoice& choice, const Requirements& wanted) {
  return choice.offering->reservation_id.empty() ? unnamed_specialties(*choice.type, wanted) : Specialties();
}

bool is_provider_label(const MachineSpec& spec, std::string_view key) {
  const std::size_t slash = key.find('/');
  return slash != std::string_view::npos && key.substr(0, slash) == spec.node_class.group;
}

Requirements launch_requirements(const NodeClaimRecord& claim) {
  Requirements all = claim.spec->merged_requirements();
  for (const auto& [key, value] : claim.meta.labels) {
    if (is_provider_label(*claim.spec, key)) all.add(key, ValueSet::only(value));
  }
  return all;
}

std::vector<LaunchChoice> launch_choices(const NodeClaimRecord& claim, const Catalog& catalog) {
  const Requirements wanted = launch_requirements(claim);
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
  // A plan has done both for the types that it lists.
  if (planned.empty()) {
    prefer_listed_resources(claim.spec->requests, choices);
    drop_special_types(*claim.spec, wanted, choices);
  }
  std::ranges::stable_sort(choices, {}, [&](const LaunchChoice& choice) {
    return std::tuple(choice.type->name != planned, choice.offering->price);
  });
  return choices;
}

Machine machine_of(const NodeClaimRecord& claim, const Catalog& catalog, const LaunchChoice& choice) {
  Requirements all = launch_requirements(claim);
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
