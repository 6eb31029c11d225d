#include "model/quantity.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.hpp"

namespace nodesmith {
namespace {

__extension__ using Wide = __int128;
constexpr std::int64_t kBillion = 1'000'000'000;
constexpr std::int64_t kMostUnits = std::numeric_limits<std::int64_t>::max();
constexpr Wide kMost = Wide{kMostUnits} * kBillion;
constexpr std::array<std::string_view, 10> kDecimalSuffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> kBinarySuffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

struct Scale {
  std::int64_t power_of_ten = 0;
  int power_of_1024 = 0;
};

std::optional<Scale> scale_of(std::string_view suffix) {
  if (const auto* at = std::ranges::find(kDecimalSuffixes, suffix); at != kDecimalSuffixes.end()) {
    return Scale{.power_of_ten = 3 * (at - kDecimalSuffixes.begin() - 3)};
  }
  if (const auto* at = std::ranges::find(kBinarySuffixes, suffix); at != kBinarySuffixes.end()) {
    return Scale{.power_of_1024 = static_cast<int>(at - kBinarySuffixes.begin())};
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  const auto exponent = parse_integer(suffix.substr(1));
  if (!exponent) return std::nullopt;
  return Scale{.power_of_ten = std::clamp<std::int64_t>(*exponent, -kBillion, kBillion)};
}

// On decimal digits, lowest first, since a long fraction times 2^60 overflows any integer type.
void multiply_by_1024(std::string& digits) {
  int carry = 0;
  for (std::size_t i = 0; i < digits.size() || carry > 0; ++i) {
    if (i == digits.size()) digits += '0';
    carry += (digits[i] - '0') * 1024;
    digits[i] = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
}

// The number with these digits, lowest first, times 10^shift and rounded up.
Wide shifted(const std::string& digits, std::int64_t shift) {
  Wide value = 0;
  bool remainder = false;
  for (auto i = std::ssize(digits) - 1; i >= 0; --i) {
    const int digit = digits[i] - '0';
    if (i + shift >= 0) {
      value = std::min(value * 10 + digit, kMost);
    } else if (digit != 0) {
      remainder = true;
    }
  }
  for (; shift > 0 && value > 0 && value < kMost; --shift) value *= 10;
  return value + (remainder ? 1 : 0);
}

std::string decimal(Wide value) {
  std::string digits;
  for (Wide rest = value < 0 ? -value : value; rest > 0; rest /= 10)
    digits += static_cast<char>('0' + rest % 10);
  if (value < 0) digits += '-';
  return {digits.rbegin(), digits.rend()};
}

}  // namespace

Quantity::Quantity(Wide billionths, bool binary)
    : billionths_(std::clamp(billionths, -kMost, kMost)), binary_(binary) {}

std::optional<Quantity> Quantity::parse(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const auto scale = scale_of(text.substr(number.size()));
  std::string digits(number.rbegin(), number.rend());
  const std::size_t point = digits.find('.');
  if (point != std::string::npos) digits.erase(point, 1);
  if (!scale || digits.empty() || digits.find('.') != std::string::npos) return std::nullopt;

  for (int i = 0; i < scale->power_of_1024; ++i) multiply_by_1024(digits);
  const auto decimals = static_cast<std::int64_t>(point == std::string::npos ? 0 : point);
  const Wide magnitude = shifted(digits, 9 + scale->power_of_ten - decimals);
  return Quantity(negative ? -magnitude : magnitude, scale->power_of_1024 > 0);
}

Quantity Quantity::of_units(std::int64_t units, bool binary) { return {Wide{units} * kBillion, binary}; }

Quantity Quantity::of_thousandths(std::int64_t thousandths) { return {Wide{thousandths} * 1'000'000, false}; }

std::int64_t Quantity::in_steps_of(Wide billionths) const {
  const Wide steps = billionths_ / billionths + (billionths_ % billionths > 0 ? 1 : 0);
  return static_cast<std::int64_t>(std::clamp<Wide>(steps, -kMostUnits, kMostUnits));
}

std::int64_t Quantity::units() const { return in_steps_of(kBillion); }

std::int64_t Quantity::thousandths() const { return in_steps_of(1'000'000); }

std::string Quantity::canonical() const {
  if (billionths_ == 0) return "0";
  const bool binary = binary_ && billionths_ % kBillion == 0 && (units() >= 1024 || units() <= -1024);
  const std::span<const std::string_view> suffixes =
      binary ? std::span<const std::string_view>(kBinarySuffixes) : kDecimalSuffixes;
  const int base = binary ? 1024 : 1000;
  Wide value = binary ? billionths_ / kBillion : billionths_;
  std::size_t step = 0;
  for (; step + 1 < suffixes.size() && value % base == 0; ++step) value /= base;
  return concat(decimal(value), suffixes[step]);
}

Quantity& Quantity::operator+=(Quantity other) {
  return *this = Quantity(billionths_ + other.billionths_, billionths_ == 0 ? other.binary_ : binary_);
}

}  // namespace nodesmith
