#include "kube/list.hpp"

#include <memory>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "kube/paths.hpp"
#include "net/encoding.hpp"

namespace nodesmith::kube {
namespace {

void read_page(Client& client, const std::string& path, const std::shared_ptr<const Listing>& listing,
               const std::string& token) {
  Call call{.path = concat(path, "?limit=", listing->page_size,
                           token.empty() ? "" : "&continue=", net::percent_encoded(token)),
            .compressed = true};
  client.send(std::move(call), [&client, path, listing](Reply reply) {
    if (!listing->is_wanted()) return;
    if (!reply.ok()) return listing->on_failure(reply);
    const auto page = parse_object(std::exchange(reply.body, {}));
    const std::string version = page ? text_at(page->root()["metadata"], "resourceVersion") : "";
    if (version.empty())
      return listing->on_failure({.status = 502, .error = "the reply is no Kubernetes list"});
    if (const Field items = page->root()["items"]; items.is_list()) {
      for (const Field item : items.items()) listing->on_item(item);
    }
    const std::string next = text_at(page->root()["metadata"], "continue");
    if (next.empty()) return listing->on_end(version);
    if (listing->wants_next_page()) read_page(client, path, listing, next);
  });
}

}  // namespace

void list(Client& client, const ApiResource& resource, Listing listing) {
  read_page(client, collection_path(resource), std::make_shared<const Listing>(std::move(listing)), "");
}

}  // namespace nodesmith::kube
