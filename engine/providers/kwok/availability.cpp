#include "providers/kwok/availability.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "catalog/kwok/catalog.hpp"
#include "cluster/launching.hpp"
#include "cluster/names.hpp"
#include "model/instance_types.hpp"

namespace nodesmith::kwok {
namespace {

constexpr Duration kOutOfStock = std::chrono::minutes(3);

}  // namespace

KwokAvailability::KwokAvailability(std::shared_ptr<const Catalog> listed, const Cache& cache, Clock& clock,
                                   std::function<void()> on_change)
    : cache_(cache), clock_(clock) {
  relist(std::move(listed));
  on_change_ = std::move(on_change);
  cache.node_claims.on_change([this](const NodeClaimRecord* before, const NodeClaimRecord* after) {
    const auto reservation_of = [](const NodeClaimRecord* claim) {
      return claim != nullptr ? claim->meta.labels.get(kReservationIdLabel) : "";
    };
    if (has_reservations_ && reservation_of(before) != reservation_of(after)) changed();
  });
}

void KwokAvailability::relist(std::shared_ptr<const Catalog> listed) {
  listed_ = std::move(listed);
  has_reservations_ = std::ranges::any_of(listed_->types, [](const InstanceType& type) {
    return std::ranges::any_of(type.offerings,
                               [](const Offering& offering) { return !offering.reservation_id.empty(); });
  });
  changed();
}

void KwokAvailability::changed() {
  offered_ = nullptr;
  if (on_change_) on_change_();
}

std::shared_ptr<const Catalog> KwokAvailability::catalog() {
  if (!offered_) offered_ = left_for("");
  return offered_;
}

std::shared_ptr<const Catalog> KwokAvailability::left_for(const std::string& claim_name) const {
  if (!has_reservations_ && sold_out_.empty()) return listed_;
  SortedMap<int> taken;
  for (const auto& claim : cache_.node_claims.all()) {
    if (claim->meta.name != claim_name) ++taken[claim->meta.labels.get(kReservationIdLabel)];
  }
  auto catalog = std::make_shared<Catalog>(*listed_);
  for (InstanceType& type : catalog->types) {
    for (Offering& offering : type.offerings) {
      if (!offering.reservation_id.empty()) {
        offering.reservation_count =
            std::max(0, offering.reservation_count - taken.get(offering.reservation_id));
        offering.available = offering.available && offering.reservation_count > 0;
      }
      for (const Labels& shortage : sold_out_)
        offering.available = offering.available && !has_labels(type, offering, shortage);
    }
  }
  return catalog;
}

ProviderResult<KwokAvailability::PricedMachine> KwokAvailability::buy(const NodeClaimRecord& claim,
                                                                      std::span<const Labels> shortages) {
  const auto offered = has_reservations_ ? left_for(claim.meta.name) : catalog();
  const std::vector<LaunchChoice> choices = launch_choices(claim, *offered);
  // Where the planned type has run out, a new plan finds something cheaper than the next type would be.
  const std::string planned = claim.meta.annotations.get(annotation::kPlannedType);
  if (choices.empty() || (!planned.empty() && choices.front().type->name != planned))
    return ProviderError{ProviderError::Cause::kNoCapacity,
                         "no available offering meets the claim's requirements"};
  const LaunchChoice choice = choices.front();
  for (const Labels& shortage : shortages) {
    if (!has_labels(*choice.type, *choice.offering, shortage)) continue;
    sold_out_.insert(shortage);
    changed();
    clock_.after(kOutOfStock, [this, shortage] {
      sold_out_.erase(shortage);
      changed();
    });
    return ProviderError{ProviderError::Cause::kNoCapacity, concat(choice.type->name, " is out of capacity")};
  }
  PricedMachine purchase{machine_of(claim, *offered, choice), choice.offering->price};
  purchase.machine.launched = clock_.now();
  return purchase;
}

}  // namespace nodesmith::kwok
