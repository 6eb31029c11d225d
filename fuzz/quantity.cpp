#include "model/quantity.hpp"

#include "document/scalars.hpp"
#include "fuzzing.hpp"
#include "model/resources.hpp"

using namespace nodesmith;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = text_of(data, size);
  if (const auto whole = yaml_integer(text)) {
    expect(yaml_integer(std::to_string(*whole)) == whole, "a YAML integer reads back from decimal");
  }
  const auto quantity = Quantity::parse(text);
  if (!quantity) return 0;
  expect(Quantity::parse(quantity->canonical()) == quantity, "the canonical form reads back");
  for (const std::string_view name : {resource::kCpu, resource::kMemory}) {
    const Amount amount = amount_of(name, *quantity);
    const auto printed = Quantity::parse(format_amount(name, amount));
    expect(printed && amount_of(name, *printed) == amount, "a printed amount reads back");
  }
  return 0;
}
