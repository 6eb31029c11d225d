#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

namespace nodesmith {

// Collects notices without flooding: of each topic it keeps a handful and counts the rest.
class Notices {
 public:
  // `topic` is a plural that completes "and 12 more ...", as "unknown fields". A repeat is dropped.
  void warn(std::string_view topic, SourceLocation location, std::string text);
  void assume(std::string_view topic, SourceLocation location, std::string text);

  // By topic, then by object, so not in the order of the input.
  [[nodiscard]] std::vector<Notice> list() const;

 private:
  struct ByObject {
    bool operator()(const Notice& a, const Notice& b) const;
  };
  struct Topic {
    std::set<Notice, ByObject> shown;
    std::set<std::size_t> seen;  // Hashes.
  };

  void add(std::string_view topic, Notice notice);

  std::map<std::string, Topic, std::less<>> topics_;
};

}  // namespace nodesmith
