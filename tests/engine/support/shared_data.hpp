#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string_view>

// Some tests compare with data that is kept beside the repository, in ../shared.
namespace nodesmith {

// `name` is relative to ../shared.
[[nodiscard]] inline std::filesystem::path shared_data(std::string_view name) {
  return std::filesystem::path(NODESMITH_SHARED_DIR) / name;
}

[[nodiscard]] inline bool shared_data_is_required() {
  const char* value = std::getenv("NODESMITH_REQUIRE_SHARED");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace nodesmith

// Ends the test if the path is missing: as a failure if NODESMITH_REQUIRE_SHARED=1, and otherwise as skipped.
#define NEEDS_SHARED_DATA(path)                                          \
  do {                                                                   \
    if (std::filesystem::exists(path)) break;                            \
    if (::nodesmith::shared_data_is_required())                          \
      FAIL() << (path) << " is missing, and NODESMITH_REQUIRE_SHARED=1"; \
    GTEST_SKIP() << "needs " << (path);                                  \
  } while (false)
