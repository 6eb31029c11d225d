#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "catalog/building.hpp"
#include "catalog/ec2/capacity.hpp"
#include "catalog/ec2/catalog.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/ec2/source.hpp"
#include "manifests/values.hpp"
#include "model/instance_types.hpp"

// EKS Auto Mode: EC2's types under other labels, on AWS's own image and for a fee. The facts are from the EKS
// user guide, but for the reservations and the fee, which docs/catalogs.md explains.
namespace nodesmith::aws {
namespace {

constexpr std::string_view kAutoModePrefix = "eks.amazonaws.com/instance-";
constexpr Amount kAutoModeMostPods = 110;
constexpr Amount kAutoModeVolume = 80 * kGibibyte;
constexpr Amount kVolumeBesideNvme = 20 * kGibibyte;

constexpr std::string_view kAutoModeFamilies =
    " c4 c5 c5a c5ad c5d c5n c6a c6g c6gd c6gn c6i c6id c6in c7a c7g c7gd c7gn c7i c7i-flex c8a c8g c8gb"
    " c8gd c8gn c8i c8i-flex c8id m4 m5 m5a m5ad m5d m5dn m5n m5zn m6a m6g m6gd m6i m6id m6idn m6in m7a"
    " m7g m7gd m7i m7i-flex m8a m8azn m8g m8gb m8gd m8gn m8i m8i-flex m8id r4 r5 r5a r5ad r5b r5d r5dn r5n"
    " r6a r6g r6gd r6i r6id r6idn r6in r7a r7g r7gd r7i r7iz r8a r8g r8gb r8gd r8gn r8i r8i-flex r8id t2"
    " t3 t3a t4g z1d x2gd x2idn x2iedn x2iezn x8aedz x8g x8i hpc8a d3 d3en i3 i3en i4g i4i i7i i7ie i8g"
    " i8ge im4gn is4gen g4ad g4dn g5 g5g g6 g6e g7e gr6 inf1 inf2 p3dn p4d p4de p5 p5e p5en p6-b200"
    " p6-b300 trn1 trn1n trn2 ";
constexpr auto kAutoModeLabels = std::to_array<std::string_view>(
    {"category", "cpu", "cpu-manufacturer", "ebs-bandwidth", "encryption-in-transit-supported", "family",
     "generation", "gpu-count", "gpu-manufacturer", "gpu-memory", "gpu-name", "hypervisor", "local-nvme",
     "memory", "network-bandwidth", "size"});

bool auto_mode_launches(const TypeFacts& type) {
  const std::string_view name = type.name;
  const std::string_view size = name.substr(name.find('.') + 1);
  return type.vcpus > 1 && size != "nano" && size != "micro" && size != "small" &&
         kAutoModeFamilies.find(concat(' ', name.substr(0, name.find('.')), ' ')) != std::string_view::npos;
}

Requirements auto_mode_labels(const Requirements& of_ec2) {
  Requirements labels;
  set_label(labels, "eks.amazonaws.com/compute-type", "auto");
  for (const std::string_view name : kAutoModeLabels)
    labels.add(concat(kAutoModePrefix, name), *of_ec2.find(concat(kGroup, "/instance-", name)));
  for (const std::string_view key : {label::kArch, label::kOs, label::kInstanceType})
    labels.add(key, *of_ec2.find(key));
  return labels;
}

double fee_of(const InstanceType& type, const PriceList& prices) {
  const std::string category = label_of(type, kCategoryLabel);
  const double share = category == "g" || category == "gr"    ? 0.65
                       : category == "p" || category == "trn" ? 0.4
                                                              : 1;
  return 0.12 * share * prices.types.get(type.name).on_demand.value_or(0);
}

Catalog auto_mode_catalog(Amount volume, std::span<const Zone> zones, CatalogCache& cache) {
  NodeClass node_class{.family = AmiFamily::kBottlerocket,
                       .data_volume_bytes = volume,
                       .kubelet = {.system_reserved = {{std::string(resource::kCpu), 150},
                                                       {std::string(resource::kMemory), 75 * kMebibyte}}}};
  Catalog catalog = embedded_catalog(node_class, zones, cache);
  catalog.name = "eks-auto-mode";
  catalog.price_note += "; Auto Mode's fee is an estimate";
  catalog.default_labels = {};
  catalog.daemons.clear();
  const PriceList& prices = *priced_zones(cloud(), zones, cache).front().prices;
  for (InstanceType& type : catalog.types) {
    const TypeFacts& facts = *EmbeddedFacts::get().type(type.name);
    // No pod on the host's network comes on top of those with addresses.
    node_class.kubelet.max_pods =
        static_cast<int>(std::min(type.capacity.get(resource::kPods) - 2, kAutoModeMostPods));
    node_class.raid0 = facts.local_nvme_gb.value_or(0) * kGigabyte > volume;
    type.capacity = capacity_of(facts, node_class);
    type.allocatable = allocatable_of(facts, node_class, type.capacity);
    type.attach_limits = {{"ebs.csi.eks.amazonaws.com", type.attach_limits.get(kEbsDriver)}};
    const auto gibibytes = static_cast<double>(node_class.raid0 ? kVolumeBesideNvme : volume) / kGibibyte;
    type.surcharges = {prices.disk_price(kRootVolumeType, gibibytes), fee_of(type, prices)};
    type.labels = auto_mode_labels(type.labels);
    if (!auto_mode_launches(facts)) {
      for (Offering& offering : type.offerings) offering.available = false;
    }
    withdraw_if_overdrawn(type);
  }
  return catalog;
}

class AutoModeSource final : public CatalogSource {
 public:
  AutoModeSource()
      : CatalogSource({.name = "eks-auto-mode",
                       .group = "eks.amazonaws.com",
                       .version = "v1",
                       .kind = "NodeClass",
                       .label_prefix = kAutoModePrefix,
                       .cloud = &cloud(),
                       .class_defaults = "an 80Gi volume",
                       .default_types = "Auto Mode's on-demand amd64 types of categories c, m and r, from "
                                        "generation 5 on"}) {}

  [[nodiscard]] std::shared_ptr<const Catalog> catalog(const CatalogRequest& request, CatalogCache& cache,
                                                       Notices& /*notices*/) const override {
    Amount volume = kAutoModeVolume;
    if (request.node_class) {
      if (const Field size = (*request.node_class)["spec"]["ephemeralStorage"]["size"]) {
        volume = amount_of(resource::kEphemeralStorage, read_quantity(size));
        if (volume < kGigabyte) size.fail("expected a size in Gi, G, Ti or T, such as 100Gi");
      }
    }
    const std::vector<Zone> zones = zones_of(request);
    return cache.catalog(std::pair(volume, zones), [&] { return auto_mode_catalog(volume, zones, cache); });
  }

  [[nodiscard]] std::vector<Requirement> default_requirements() const override {
    return {{concat(kAutoModePrefix, "category"), Operator::kIn, {"c", "m", "r"}},
            {concat(kAutoModePrefix, "generation"), Operator::kGt, {"4"}}};
  }

  [[nodiscard]] std::vector<Requirement> gpu_requirements() const override {
    return {{concat(kAutoModePrefix, "gpu-manufacturer"), Operator::kIn, {"nvidia"}},
            {concat(kAutoModePrefix, "gpu-count"), Operator::kGt, {"0"}}};
  }

  [[nodiscard]] ProviderZones zones_in(const Manifests& manifests) const override {
    return ec2_source().zones_in(manifests);
  }
};

}  // namespace

const CatalogSource& auto_mode_source() {
  static const AutoModeSource source;
  return source;
}

}  // namespace nodesmith::aws
