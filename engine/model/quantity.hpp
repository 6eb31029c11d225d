#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nodesmith {

// A Kubernetes quantity, exact to a billionth as in the API server. Magnitudes stop at 2^63 - 1.
class Quantity {
 public:
  Quantity() = default;

  // Accepts what the API server accepts: `1.5`, `.5`, `250m`, `2Gi`, `1e3`, `+1k`.
  [[nodiscard]] static std::optional<Quantity> parse(std::string_view text);
  [[nodiscard]] static Quantity of_units(std::int64_t units, bool binary = false);
  [[nodiscard]] static Quantity of_thousandths(std::int64_t thousandths);

  // Both round up, and saturate.
  [[nodiscard]] std::int64_t units() const;
  [[nodiscard]] std::int64_t thousandths() const;

  // As Kubernetes prints it: 1024Gi is 1Ti, 1.5Gi is 1536Mi and 16000m is 16.
  [[nodiscard]] std::string canonical() const;

  Quantity& operator+=(Quantity other);
  bool operator==(const Quantity& other) const { return billionths_ == other.billionths_; }
  std::strong_ordering operator<=>(const Quantity& other) const { return billionths_ <=> other.billionths_; }

 private:
  __extension__ using Wide = __int128;
  Quantity(Wide billionths, bool binary);
  [[nodiscard]] std::int64_t in_steps_of(Wide billionths) const;

  Wide billionths_ = 0;
  bool binary_ = false;  // Written with a power-of-two suffix.
};

}  // namespace nodesmith
