#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace nodesmith {

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void expect(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "expected: %s\n", property);
  std::abort();
}

}  // namespace nodesmith
