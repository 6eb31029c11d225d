#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "document/document.hpp"
#include "document/source.hpp"

namespace nodesmith {

// Both throw InputError for a file that cannot be read or parsed, and leave out empty documents. A folder
// gives the .yaml, .yml and .json files below it, hidden ones aside, in name order.

// Every document, whole.
[[nodiscard]] std::vector<Document> parse_documents(const Source& source, ReadControl* control = nullptr);

// Every document, except that a List or a top-level array gives its items, one at a time, so that it is never
// held whole. The document is reused after the call: `visit` copies what it keeps. `kind_of_list` is what the
// list says of an item without a kind (`Pod` in a PodList), and `in_folder` tells a file that nobody named.
struct ObjectContext {
  std::string_view kind_of_list;
  std::string_view api_version_of_list;
  bool in_folder = false;
};
using ObjectVisitor = std::function<void(Document&, const ObjectContext&)>;
void parse_objects(std::span<const Source> sources, const ObjectVisitor& visit,
                   ReadControl* control = nullptr);

}  // namespace nodesmith
