#include "model/resource_claims.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.hpp"

namespace nodesmith {
namespace {

std::string on_one_line(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!trimmed(line).empty()) lines.emplace_back(trimmed(line));
  }
  return join(lines, " ");
}

std::string describe_request(const DeviceRequest& request) {
  std::string text = concat(request.count == kAllDevices ? "all" : std::to_string(request.count),
                            request.count == 1 ? " device" : " devices", " of class ", request.device_class);
  std::string_view word = " where ";
  for (const std::string& selector : std::span(request.selectors).subspan(request.class_selectors))
    text += concat(std::exchange(word, " and "), on_one_line(selector));
  return text;
}

}  // namespace

std::string describe(const DeviceClaim& claim) {
  std::vector<std::string> requests;
  for (const DeviceAlternatives& alternatives : claim.requests) {
    std::vector<std::string> each(alternatives.size());
    std::ranges::transform(alternatives, each.begin(), describe_request);
    requests.push_back(join(each, ", or else "));
  }
  const std::string alike = join(claim.matched_attributes, " and ");
  return concat(join(requests, ", and "), alike.empty() ? "" : ", alike in ", alike);
}

}  // namespace nodesmith
