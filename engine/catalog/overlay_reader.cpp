#include <string_view>

#include "base/text.hpp"
#include "catalog/overlay.hpp"
#include "document/scalars.hpp"
#include "manifests/values.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {
namespace {

std::optional<double> parse_unsigned(std::string_view text) {
  if (text.starts_with('+') || text.starts_with('-')) return std::nullopt;
  const std::optional<double> value = finite_number(text);
  return value <= kMostPrice ? value : std::nullopt;
}

PriceRule read_adjustment(Field field) {
  const std::string text = field.string();
  const bool percent = text.ends_with('%');
  const bool has_sign = text.starts_with('+') || text.starts_with('-');
  const auto size = has_sign
                        ? parse_unsigned(std::string_view(text).substr(1, text.size() - (percent ? 2 : 1)))
                        : std::nullopt;
  if (!size) field.fail(concat("expected a change with its sign, such as +0.5 or -15%, not ", text));
  const double value = text.starts_with('-') ? -*size : *size;
  if (percent && value < -100) field.fail("cannot be below -100%");
  return {percent ? PriceRule::Operation::kAddPercent : PriceRule::Operation::kAdd, value};
}

std::optional<PriceRule> read_price_rule(Field spec) {
  const Field price = spec["price"];
  const Field adjustment = spec["priceAdjustment"];
  if (price && adjustment) adjustment.fail("cannot be given together with price");
  if (adjustment) return read_adjustment(adjustment);
  if (!price) return std::nullopt;
  const auto value = parse_unsigned(price.string());
  if (!value) price.fail(concat("expected a price without a sign, such as 0.25, not ", price.text()));
  return PriceRule{PriceRule::Operation::kReplace, *value};
}

Resources read_capacity(Field capacity, Notices& notices) {
  for (const std::string_view name :
       {resource::kCpu, resource::kMemory, resource::kEphemeralStorage, resource::kPods}) {
    if (capacity[name]) capacity[name].fail("an overlay cannot set cpu, memory, ephemeral-storage or pods");
  }
  return read_resources(capacity, notices);
}

}  // namespace

std::optional<Overlay> read_overlay(Field object, Notices& notices) {
  constexpr int kMostWeight = 10'000;
  try {
    const Field spec = object["spec"];
    spec.check_keys({"requirements", "price", "priceAdjustment", "capacity", "weight"}, notices);
    return Overlay{
        .name = object["metadata"]["name"].string(),
        .weight = spec["weight"].int_or(0, 1, kMostWeight),
        .requirements = read_requirements(spec["requirements"].required(), LabelDialect::kKarpenter, notices),
        .price = read_price_rule(spec),
        .capacity = read_capacity(spec["capacity"], notices),
        .location = object.location()};
  } catch (const InputError& error) {
    notices.warn("invalid NodeOverlays", error.location(),
                 concat(error.complaint(), "; the whole overlay is ignored"));
    return std::nullopt;
  }
}

}  // namespace nodesmith
