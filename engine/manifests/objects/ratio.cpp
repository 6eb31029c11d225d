#include "manifests/objects/ratio.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/text.hpp"
#include "document/scalars.hpp"
#include "manifests/values.hpp"

namespace nodesmith {
namespace {

constexpr int kLargestShare = 1'000'000;
constexpr std::size_t kMostValues = 1000;

[[noreturn]] void refuse(const std::string& why) {
  throw std::invalid_argument(why + "; write it as karpenter.sh/capacity-type=spot:80,on-demand:20");
}

// What comes before and after the first `separator`, trimmed.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  return {trimmed(text.substr(0, at)), at == std::string_view::npos ? "" : trimmed(text.substr(at + 1))};
}

void add_share(RatioSpread& ratio, std::string_view part) {
  auto [value, share] = cut(part, ':');
  if (value.empty() || !is_label_value(value)) refuse(in_quotes(value) + " is not a label value");
  if (ratio.shares.contains(value)) refuse(in_quotes(value) + " is given twice");
  if (share.ends_with('%')) share = trimmed(share.substr(0, share.size() - 1));
  const auto number = parse_integer(share);
  if (!number || *number < 0 || *number > kLargestShare) {
    refuse(concat("the share of ", in_quotes(value), " must be a whole number from 0 to ", kLargestShare));
  }
  if (ratio.shares.size() == kMostValues)
    refuse(concat("there are more values than the limit of ", kMostValues));
  ratio.shares[value] = static_cast<int>(*number);
}

}  // namespace

RatioSpread parse_ratio(std::string_view text) {
  if (is_placeholder(text)) refuse(in_quotes(text) + " has an unfilled placeholder");
  auto [key, rest] = cut(text, '=');
  if (!is_label_key(key)) refuse(in_quotes(key) + " is not a label key");
  RatioSpread ratio{std::string(stable_key(key))};
  while (!rest.empty()) {
    const auto [part, others] = cut(rest, ',');
    add_share(ratio, part);
    rest = others;
  }
  if (std::ranges::none_of(ratio.shares, [](const auto& share) { return share.second > 0; })) {
    refuse("no value has a share above 0");
  }
  return ratio;
}

}  // namespace nodesmith
