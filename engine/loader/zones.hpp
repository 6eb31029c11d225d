#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalog/ec2/facts.hpp"
#include "document/notices.hpp"
#include "manifests/manifests.hpp"

namespace nodesmith {

// EC2's zones when there is no account to ask, by name: those `asked` for, else those that the input names,
// else the first three of a region. Says what it chose. Throws InputError if a zone asked for is a typo.
[[nodiscard]] std::vector<aws::Zone> choose_zones(std::span<const std::string> asked,
                                                  const Manifests& manifests, Notices& notices);

}  // namespace nodesmith
