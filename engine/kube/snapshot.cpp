#include "kube/snapshot.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "kube/access_check.hpp"
#include "kube/list.hpp"
#include "kube/paths.hpp"
#include "kube/snapshot_fields.hpp"

namespace nodesmith::kube {
namespace {

constexpr int kMostTries = 3;

// The items of a list do not say what they are.
std::string line_of(Field item, const ApiResource& resource) {
  const std::string fields = snapshot_json(item, resource);
  return concat(R"({"apiVersion":)", json_string(resource.api_version), R"(,"kind":)",
                json_string(resource.kind), fields.size() > 2 ? "," : "", std::string_view(fields).substr(1));
}

// Without these there is nothing to say.
bool is_essential(const ApiResource& resource) { return resource.kind == "Pod" || resource.kind == "Node"; }

// Loading tells the user of it.
std::string unread_line(const ApiResource& resource, int status) {
  return concat(R"({"apiVersion":"nodesmith.io/v1alpha1","kind":"UnreadResource","metadata":{"name":)",
                json_string(full_name(resource)), R"(},"spec":{"reason":)",
                json_string(status == 403 ? "permission denied" : concat("status ", status)), "}}");
}

// Those that the server has, each in one version.
void add_served(std::vector<ApiResource>& served, const std::vector<ApiResource>& resources,
                const AccessCheck& found) {
  for (const ApiResource& resource : resources) {
    const auto is_same = [&](const ApiResource& other) {
      return collection_path(other) == collection_path(resource);
    };
    const bool is_repeat = !served.empty() && full_name(served.back()) == full_name(resource);
    if (!is_repeat && std::ranges::none_of(found.absent, is_same)) served.push_back(resource);
  }
}

// All kinds are read side by side, which comes closest to one moment.
class SnapshotReader : public std::enable_shared_from_this<SnapshotReader> {
 public:
  SnapshotReader(ApiClient& client, std::vector<ApiResource> resources, std::size_t required,
                 std::function<void(SnapshotResult)> done)
      : client_(client),
        resources_(std::move(resources)),
        required_(required),
        lines_(resources_.size()),
        done_(std::move(done)) {}

  void start() {
    for (std::size_t at = 0; at < resources_.size(); ++at) read(at, 1);
  }

 private:
  void read(std::size_t at, int tries) {
    lines_[at].clear();
    list(client_, resources_[at],
         {.on_item =
              [this, at](Field item) {
                if (item.is_map()) lines_[at] += ",\n" + line_of(item, resources_[at]);
              },
          .on_end =
              [this](const std::string&) {
                if (++finished_ == resources_.size()) finish();
              },
          .on_failure =
              [this, at, tries](const ApiReply& reply) {
                if (reply.status == 410 && tries < kMostTries) return read(at, tries + 1);
                if (at >= required_ || (reply.status == 403 && !is_essential(resources_[at]))) {
                  lines_[at] = reply.status == 404 ? "" : ",\n" + unread_line(resources_[at], reply.status);
                  if (++finished_ == resources_.size()) finish();
                  return;
                }
                std::exchange(done_, {})({explain(reply, client_, "list " + full_name(resources_[at]))});
              },
          .is_wanted = [self = shared_from_this()] { return static_cast<bool>(self->done_); },
          .needs_version = false});
  }

  void finish() {
    std::string items;
    for (std::string& lines : lines_) items += std::exchange(lines, {});
    items.replace(0, 1, R"({"apiVersion":"v1","kind":"List","items":[)");
    done_({.json = std::move(items += "\n]}\n")});
  }

  ApiClient& client_;
  std::vector<ApiResource> resources_;
  std::size_t required_;            // The first so many.
  std::vector<std::string> lines_;  // For each resource; each line follows a comma.
  std::size_t finished_ = 0;
  std::function<void(SnapshotResult)> done_;
};

}  // namespace

void take_snapshot(ApiClient& client, std::function<void(SnapshotResult)> done) {
  check_access(client, snapshot_resources(), {}, [&client, done = std::move(done)](const AccessCheck& found) {
    if (!found.error.empty()) return done({found.error});
    AccessCheck essential;
    for (const ApiResource& resource : snapshot_resources()) {
      const std::string action = "list " + full_name(resource);
      if (is_essential(resource) && std::ranges::binary_search(found.denied, action))
        essential.denied.push_back(action);
    }
    if (!essential.denied.empty()) {
      return done({concat(essential.denial(),
                          "; a plan needs these in all namespaces, so use a context that may read them")});
    }
    std::vector<ApiResource> required;
    add_served(required, snapshot_resources(), found);
    if (required.empty()) return done({client.server() + " serves neither pods nor nodes"});
    check_access(
        client, optional_snapshot_resources(), {}, [&client, done, required](const AccessCheck& optional) {
          std::vector<ApiResource> resources = required;
          add_served(resources, optional_snapshot_resources(), optional);
          std::make_shared<SnapshotReader>(client, std::move(resources), required.size(), done)->start();
        });
  });
}

}  // namespace nodesmith::kube
