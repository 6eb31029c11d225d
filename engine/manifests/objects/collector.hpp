#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "document/notices.hpp"
#include "document/parse.hpp"
#include "manifests/objects/inventory.hpp"
#include "manifests/objects/kinds.hpp"

namespace nodesmith {

// Tells what kind each document is, and has that kind's reader add it to an inventory. Of an object that is
// given twice, the higher resourceVersion counts; two versions that cannot be told apart so are an error, if
// the kind decides a plan.
class Collector {
 public:
  Collector(Inventory& inventory, Notices& notices) : inventory_(inventory), notices_(notices) {}

  void add(Document& document, const ObjectContext& context);

  [[nodiscard]] std::int64_t objects() const { return std::ssize(seen_); }
  [[nodiscard]] SortedMap<std::int64_t> skipped() const;

 private:
  struct SeenObject {
    Origin origin;
    std::uint64_t digest = 0;
    std::int64_t version = 0;  // Its resourceVersion, if it comes from a cluster.
  };
  enum class Repeat : std::uint8_t { kFirst, kReplaces, kDropped };

  Repeat note(const Object& object, std::string identity, bool decides_plan);
  void skip_kindless(Field root, const ObjectContext& context);
  void warn_of_skipped(const Object& object);
  [[nodiscard]] bool follows_a_sibling(const Object& pod);

  Inventory& inventory_;
  Notices& notices_;
  std::unordered_map<std::string, SeenObject> seen_;
  std::unordered_set<std::string> owners_of_pods_;
  std::map<std::string, std::int64_t> skipped_;
};

}  // namespace nodesmith
