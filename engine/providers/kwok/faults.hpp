#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cluster/records.hpp"

namespace nodesmith::kwok {

// What a KWOKNodeClass asks to go wrong, or slowly.
struct Faults {
  std::vector<Labels> shortages;
  Duration launch_delay{};
  Duration registration_delay{};
  int lost_percent = 0;
  std::string error;  // If set, which of them cannot be read, and why.

  // Whether this claim's Node never comes. The answer is the same every time.
  [[nodiscard]] bool loses(std::string_view claim_name) const;
};

[[nodiscard]] Faults read_faults(const CustomRecord& node_class);

}  // namespace nodesmith::kwok
