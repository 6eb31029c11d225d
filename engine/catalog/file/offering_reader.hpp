#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "document/field.hpp"
#include "model/catalog.hpp"

namespace nodesmith::kwok {

// Reads the offerings of one instance-type file.
class OfferingReader {
 public:
  explicit OfferingReader(Notices& notices) : notices_(notices) {}

  [[nodiscard]] std::vector<Offering> read(Field list, std::string_view type_name);

  // The one copy of these requirements.
  [[nodiscard]] std::shared_ptr<const Requirements> share(Requirements requirements);

  // Whether any offering read so far speaks of the key.
  [[nodiscard]] bool defines(std::string_view key) const;

 private:
  [[nodiscard]] Requirements read_labels_of(Field entry);
  void read_reservation(Field entry, std::string unnamed_id, Offering& offering);

  Notices& notices_;
  std::map<Requirements, std::shared_ptr<const Requirements>> shared_;
};

[[nodiscard]] double read_price(Field price);

}  // namespace nodesmith::kwok
