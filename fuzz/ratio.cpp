#include "manifests/objects/ratio.hpp"

#include <stdexcept>

#include "base/text.hpp"
#include "fuzzing.hpp"

using namespace nodesmith;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  RatioSpread ratio;
  try {
    ratio = parse_ratio(text_of(data, size));
  } catch (const std::invalid_argument&) {
    return 0;
  }
  std::vector<std::string> shares;
  for (const auto& [value, share] : ratio.shares) shares.push_back(concat(value, ':', share));
  expect(parse_ratio(concat(ratio.key, '=', join(shares, ","))) == ratio, "the plain spelling reads back");
  return 0;
}
