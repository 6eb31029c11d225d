#pragma once

#include <string_view>

namespace nodesmith::program {

[[nodiscard]] std::string_view version();
[[nodiscard]] std::string_view commit();
[[nodiscard]] std::string_view architecture();

}  // namespace nodesmith::program
