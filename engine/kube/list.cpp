#include "kube/list.hpp"

#include <memory>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "kube/paths.hpp"
#include "net/encoding.hpp"

namespace nodesmith::kube {
namespace {

void read_page(ApiClient& client, const std::string& path, const std::shared_ptr<const ListHandler>& handler,
               const std::string& token) {
  ApiCall call{.path = concat(path, "?limit=", handler->page_size,
                              token.empty() ? "" : "&continue=", net::percent_encoded(token)),
               .compressed = true};
  client.send(std::move(call), [&client, path, handler](ApiReply reply) {
    if (!handler->is_wanted()) return;
    if (!reply.ok()) return handler->on_failure(reply);
    const auto page = parse_object(std::exchange(reply.body, {}));
    const std::string version = page ? text_at(page->root()["metadata"], "resourceVersion") : "";
    if (version.empty() &&
        (handler->needs_version || !page || !text_at(page->root(), "kind").ends_with("List")))
      return handler->on_failure({.status = 502, .error = "the reply is no Kubernetes list"});
    if (const Field items = page->root()["items"]; items.is_list()) {
      for (const Field item : items.items()) handler->on_item(item);
    }
    const std::string next = text_at(page->root()["metadata"], "continue");
    if (next.empty()) return handler->on_end(version);
    if (handler->wants_next_page()) read_page(client, path, handler, next);
  });
}

}  // namespace

void list(ApiClient& client, const ApiResource& resource, ListHandler handler) {
  read_page(client, collection_path(resource), std::make_shared<const ListHandler>(std::move(handler)), "");
}

}  // namespace nodesmith::kube
