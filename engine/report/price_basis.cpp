#include "report/price_basis.hpp"

#include <set>
#include <string_view>

#include "model/instance_types.hpp"

namespace nodesmith {

PriceBasis price_basis_of(const Problem& problem, const Plan& plan, bool of_running_nodes) {
  PriceBasis basis;
  std::set<std::string_view> notes;
  for (const NewNode& node : plan.new_nodes) {
    const Launch& launch = *node.launch;
    const Catalog& catalog = *problem.pools[launch.pool].catalog;
    const InstanceType& type = catalog.types[launch.instance_type];
    notes.insert(catalog.price_note);
    if (is_estimate(catalog, type.offerings[launch.offering])) basis.estimated_cost += launch.price;
    basis.root_disk_cost += type.surcharges.root_disk.value_or(0);
    if (!type.surcharges.root_disk) ++basis.nodes_without_disk_price;
    basis.auto_mode_fee += type.surcharges.auto_mode_fee;
  }
  for (const Node& node : problem.nodes) {
    if (of_running_nodes && !node.pool.empty()) notes.insert(node.price_note);
  }
  notes.erase("");
  basis.notes.assign(notes.begin(), notes.end());
  return basis;
}

}  // namespace nodesmith
