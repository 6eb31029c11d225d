#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/cache.hpp"
#include "model/node.hpp"

// What the clouds' catalogs are built with.
namespace nodesmith {

inline constexpr Amount kMebibyte = Amount{1} << 20;
inline constexpr Amount kGibibyte = Amount{1} << 30;
inline constexpr Amount kGigabyte = 1'000'000'000;

// A rate on the part of an amount that lies between the end of the bracket before and `end`.
struct Bracket {
  double end = 0;
  double rate = 0;
};
inline constexpr double kNoEnd = 1e18;
enum class Rounding : std::uint8_t { kExact, kEachBracketDown };
[[nodiscard]] double by_brackets(double amount, std::initializer_list<Bracket> brackets,
                                 Rounding rounding = Rounding::kExact);

// What EKS and GKE reserve: 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the
// rest.
[[nodiscard]] Amount reserved_millicores(int vcpus);
// What AKS and Karpenter's provider for Google Cloud reserve, in MiB.
[[nodiscard]] double reserved_mebibytes(int memory_mib, Rounding rounding);

[[nodiscard]] CloudDaemon cloud_daemon(std::string name, Amount millicores, Amount mebibytes);

// An empty value means that nodes have no such label.
void set_label(Requirements& labels, std::string_view key, std::string_view value);
// The first value that a type has for the key; empty if it has none.
[[nodiscard]] std::string label_of(const InstanceType& type, std::string_view key);

[[nodiscard]] std::shared_ptr<const Requirements> offering_labels(const Zone& zone, std::string_view capacity,
                                                                  Requirements more = {});
[[nodiscard]] Offering make_offering(const std::shared_ptr<const Requirements>& labels,
                                     std::optional<double> price, bool is_offered, bool is_estimate);

// A zone with the prices that hold there. One of no known region has those of the default region.
struct PricedZone {
  Zone zone;
  const PriceList* prices = nullptr;
  bool is_estimate = false;  // The zone is none of the region's own.
};
[[nodiscard]] std::vector<PricedZone> priced_zones(const Cloud& cloud, std::span<const Zone> zones,
                                                   CatalogCache& cache);
[[nodiscard]] std::string price_note_of(std::span<const PricedZone> zones);

// Sells types on demand and as spot in each zone.
class OfferingMaker {
 public:
  // `more_labels` gives the provider's own labels of an offering.
  using MoreLabels = Requirements (*)(const Zone& zone, bool is_spot);
  OfferingMaker(std::span<const PricedZone> zones, MoreLabels more_labels);

  // `is_offered` takes a PricedZone and the type's prices there.
  void add_to(InstanceType& type, auto is_offered) const {
    for (const LabelledZone& zone : zones_) {
      if (const TypePrices* prices = zone.zone.prices->types.find(type.name))
        zone.add_to(type, *prices, is_offered(zone.zone, *prices));
    }
  }
  // For a type that may be running, but is in no price list. `estimate` takes a PriceList.
  void add_unlisted(InstanceType& type, auto estimate) const {
    for (const LabelledZone& zone : zones_) zone.add_to(type, estimate(*zone.zone.prices), false);
  }

 private:
  struct LabelledZone {
    PricedZone zone;
    std::shared_ptr<const Requirements> on_demand;
    std::shared_ptr<const Requirements> spot;

    void add_to(InstanceType& type, const TypePrices& prices, bool is_offered) const {
      type.offerings.push_back(make_offering(on_demand, prices.on_demand, is_offered,
                                             zone.is_estimate || prices.on_demand_is_estimate));
      type.offerings.push_back(
          make_offering(spot, prices.spot, is_offered, zone.is_estimate || prices.spot_is_estimate));
    }
  };
  std::vector<LabelledZone> zones_;
};

// The most that any of the nodes has of a resource.
[[nodiscard]] Amount largest_capacity(std::span<const Node* const> nodes, std::string_view resource);
// The size in GiB of the disk behind so much ephemeral storage, of which the system has taken a little.
[[nodiscard]] int disk_size_behind(Amount storage, int step_gib);

// The values of a label that replace a node group: the group's own and, if all of them are among `general`,
// the `current` ones too. A group of special hardware was chosen for it.
[[nodiscard]] Requirement widened(std::string_view key, std::span<const InstanceType* const> types,
                                  const Requirement& current,
                                  std::initializer_list<std::string_view> general);
// Rules out the kFractionalGpuTypes of one cloud, whose names start so.
[[nodiscard]] Requirement no_fractional_gpus(std::string_view prefix);
// The values that the types have, sorted.
[[nodiscard]] Requirement own_values(std::string_view key, std::span<const InstanceType* const> types);

}  // namespace nodesmith
