#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "document/notices.hpp"
#include "loader/loaded_objects.hpp"
#include "manifests/manifests.hpp"

namespace nodesmith {

// The catalogs of one load, before overlays. Each is built once, when it is first needed.
class CatalogStore {
 public:
  // Every argument must outlive the store, which adds the EC2 catalogs that it builds to `input`.
  CatalogStore(LoadedObjects& input, const Manifests& manifests, Notices& notices,
               const ReadControl* control);

  // For the pool at this position. Null if its NodeClass is of a kind that has no catalog.
  [[nodiscard]] std::shared_ptr<const Catalog> of_pool(std::size_t index);

  // A catalog with the prices of that provider, whatever the NodeClass; null as above.
  [[nodiscard]] std::shared_ptr<const Catalog> price_list(const NodeClassRef& ref);

  [[nodiscard]] bool used_zones() const { return zones_.has_value(); }

 private:
  [[nodiscard]] const ProviderObject* find_class(std::size_t pool_index);
  [[nodiscard]] std::shared_ptr<const Catalog> ec2_of_pool(std::size_t index);
  [[nodiscard]] std::shared_ptr<const Catalog> ec2(aws::NodeClass node_class, std::vector<aws::Zone> zones);
  [[nodiscard]] const std::vector<aws::Zone>& zones();

  LoadedObjects& input_;
  const Manifests& manifests_;
  Notices& notices_;
  const ReadControl* control_;
  std::shared_ptr<const Catalog> kwok_;
  std::optional<std::vector<aws::Zone>> zones_;
};

}  // namespace nodesmith
