#include "catalog/ec2/embedded_facts.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

#include "base/text.hpp"

namespace nodesmith::aws {
namespace {

constexpr char kFacts[] =  // NOLINT(*-avoid-c-arrays): too long for a constexpr string_view to measure.
#include "ec2_facts.inc"
    ;

}  // namespace

// Takes text apart from left to right.
class EmbeddedFacts::Cells {
 public:
  Cells(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  std::string_view text() {
    const std::string_view cell = rest_.substr(0, rest_.find(separator_));
    rest_.remove_prefix(std::min(rest_.size(), cell.size() + 1));
    return cell == "-" ? std::string_view() : cell;
  }

  template <typename Number>
  std::optional<Number> number() {
    const std::string_view cell = text();
    Number value{};
    const bool read = std::from_chars(cell.data(), cell.data() + cell.size(), value).ec == std::errc();
    return read ? std::optional(value) : std::nullopt;
  }

  int count() { return number<int>().value_or(0); }

  std::optional<Devices> devices() {
    Cells parts(text(), ':');
    if (parts.done()) return std::nullopt;
    return Devices{std::string(parts.text()), std::string(parts.text()), parts.count(), parts.count()};
  }

 private:
  std::string_view rest_;
  char separator_;
};

const EmbeddedFacts& EmbeddedFacts::get() {
  static const EmbeddedFacts facts;
  return facts;
}

EmbeddedFacts::EmbeddedFacts() {
  for (Cells lines({static_cast<const char*>(kFacts), sizeof kFacts - 1}, '\n'); !lines.done();) {
    const std::string_view line = lines.text();
    Cells cells(line, ' ');
    if (line.starts_with('#')) continue;
    if (!line.starts_with('@')) {
      types_.push_back(read_type(cells));
      sales_.push_back(read_sale(cells));
    } else if (const std::string_view heading = cells.text(); heading == "@region") {
      region_ = cells.text();
    } else if (heading == "@dates") {
      on_demand_date_ = cells.text();
      spot_date_ = cells.text();
    } else {
      zones_.push_back({std::string(cells.text()), std::string(cells.text()), region_});
    }
  }
}

TypeFacts EmbeddedFacts::read_type(Cells& cells) {
  TypeFacts type;
  type.name = cells.text();
  type.arch = cells.text();
  type.vcpus = cells.count();
  type.memory_mib = cells.count();
  type.cpu_manufacturer = cells.text();
  type.cpu_clock_mhz = cells.count();
  type.hypervisor = cells.text();
  const auto has = [flags = cells.text()](char flag) { return flags.find(flag) != std::string_view::npos; };
  type.on_demand = has('o');
  type.spot = has('s');
  type.encryption_in_transit = has('t');
  type.nitro_enclaves = has('e');
  type.nested_virtualization = has('n');
  type.network = {.default_card_interfaces = cells.count(),
                  .ipv4_per_interface = cells.count(),
                  .cards = cells.count(),
                  .interfaces = cells.count(),
                  .pod_interfaces = cells.count(),
                  .efa_interfaces = cells.count(),
                  .bandwidth_mbps = cells.number<int>()};
  type.ebs_bandwidth_mbps = cells.number<int>();
  type.instance_store_gb = cells.count();
  type.local_nvme_gb = cells.number<int>();
  type.gpus = cells.devices();
  type.accelerators = cells.devices();
  type.neuron_devices = cells.count();
  type.neuron_cores = cells.count();
  return type;
}

EmbeddedFacts::Sale EmbeddedFacts::read_sale(Cells& cells) const {
  Sale sale;
  const std::string_view letters = cells.text();
  for (std::size_t zone = 0; zone < zones_.size(); ++zone) {
    if (letters.find(zones_[zone].name.back()) != std::string_view::npos) sale.zone_bits |= 1U << zone;
  }
  sale.price = cells.number<double>();
  sale.spot_saving_percent = cells.count();
  return sale;
}

std::string EmbeddedFacts::price_note() const {
  return concat("USD for Linux in ", region_, " on ", on_demand_date_,
                "; spot prices are estimates, from average savings on ", spot_date_);
}

ZoneListing EmbeddedFacts::listing(std::size_t type, const Zone& zone) const {
  const Sale& sale = sales_[type];
  const auto known = std::ranges::find(zones_, zone.id, &Zone::id);
  const std::uint32_t wanted = known == zones_.end() ? ~0U : 1U << (known - zones_.begin());
  ZoneListing listing{.offered = (sale.zone_bits & wanted) != 0, .on_demand_price = sale.price};
  if (sale.price) {
    // Six decimals, as AWS quotes them.
    constexpr double kSteps = 1e6;
    listing.spot_price = std::round(*sale.price * (100 - sale.spot_saving_percent) / 100 * kSteps) / kSteps;
  }
  return listing;
}

}  // namespace nodesmith::aws
