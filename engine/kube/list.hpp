#pragma once

#include <functional>
#include <string>

#include "cluster/kinds.hpp"
#include "document/field.hpp"
#include "kube/client.hpp"

namespace nodesmith::kube {

inline constexpr std::size_t kPageSize = 250;

// The callbacks of list().
struct ListHandler {
  std::function<void(Field)> on_item;
  std::function<void(std::string version)> on_end;
  // Status 410 means that the list took too long, and must be started again.
  std::function<void(const ApiReply&)> on_failure;
  std::function<bool()> is_wanted = [] { return true; };  // Once false, no callback runs.
  std::function<bool()> wants_next_page = [] { return true; };
  std::size_t page_size = kPageSize;
  bool needs_version = true;  // The lists of an API that stores nothing, such as metrics, have none.
};

// Reads all objects of a kind as they are now, holding one page at a time.
void list(ApiClient& client, const ApiResource& resource, ListHandler handler);

}  // namespace nodesmith::kube
