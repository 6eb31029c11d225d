#pragma once

#include <vector>

#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// Turns requirements and tolerations into sets of sites. Every key must be in the vocabulary.
class SiteMatcher {
 public:
  explicit SiteMatcher(const Compiled& compiled);

  [[nodiscard]] SiteSet all() const { return SiteSet::all(compiled_.nodes.sites.size()); }
  [[nodiscard]] SiteSet matching(std::string_view name, const ValueSet& values) const;
  [[nodiscard]] SiteSet matching(const Requirements& requirements) const;
  [[nodiscard]] SiteSet matching_any(const NodeTerms& terms) const;
  // The node selector and the required terms.
  [[nodiscard]] SiteSet accepted_by(const PodShape& shape) const;
  [[nodiscard]] SiteSet with_key(std::string_view key) const;
  // Those with the kinds of device that the pod claims. It must be a pending one that has claims.
  [[nodiscard]] SiteSet with_devices_for(const PodShape& shape) const;
  // The sites with no hard taint, or no PreferNoSchedule taint, that these tolerations leave.
  [[nodiscard]] SiteSet tolerated(const std::vector<Toleration>& tolerations, bool hard) const;
  // Each distinct taint, with the sites that have it.
  [[nodiscard]] const auto& taints() const { return taints_; }

 private:
  const Compiled& compiled_;
  std::vector<std::vector<std::vector<SiteIndex>>> sites_with_;  // By key and id.
  std::vector<std::pair<const Taint*, SiteSet>> taints_;
};

}  // namespace nodesmith::solver
