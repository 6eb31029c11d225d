#include "model/resources.hpp"

#include <algorithm>

namespace nodesmith {

Amount amount_of(std::string_view resource, Quantity quantity) {
  const Amount amount = resource == resource::kCpu ? quantity.thousandths() : quantity.units();
  return std::clamp(amount, -kMostAmount, kMostAmount);
}

std::string format_amount(std::string_view resource, Amount amount) {
  if (resource == resource::kCpu) return Quantity::of_thousandths(amount).canonical();
  const bool bytes = resource == resource::kMemory || resource == resource::kEphemeralStorage ||
                     resource.starts_with(resource::kHugepagesPrefix);
  if (!bytes) return std::to_string(amount);
  const std::string binary = Quantity::of_units(amount, /*binary=*/true).canonical();
  const std::string decimal = Quantity::of_units(amount).canonical();
  return binary.size() <= decimal.size() ? binary : decimal;
}

void add_to(Resources& total, const Resources& part, Amount times) {
  __extension__ using Wide = __int128;
  for (const auto& [name, amount] : part) {
    Amount& sum = total[name];
    sum = static_cast<Amount>(std::clamp<Wide>(sum + Wide{amount} * times, -kMostAmount, kMostAmount));
  }
}

}  // namespace nodesmith
