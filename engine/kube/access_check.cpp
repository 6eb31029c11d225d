#include "kube/access_check.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "kube/paths.hpp"
#include "manifests/objects/kinds.hpp"

namespace nodesmith::kube {
namespace {

constexpr Duration kCheckTimeout = std::chrono::seconds(20);

bool serves(const ApiReply& discovery, const ApiResource& resource) {
  const auto document = parse_object(discovery.body);
  if (!document || !document->root()["resources"].is_list()) return false;
  for (const Field served : document->root()["resources"].items()) {
    if (text_at(served, "name") == resource.plural) return true;
  }
  return false;
}

class AccessChecker : public std::enable_shared_from_this<AccessChecker> {
 public:
  AccessChecker(ApiClient& client, std::function<void(const AccessCheck&)> done)
      : client_(client), done_(std::move(done)) {}

  // One request goes alone, so that a server which cannot be used is troubled only once.
  void start(std::vector<ApiResource> resources, std::vector<Permission> permissions) {
    ask({.path = "/api"}, [this, resources = std::move(resources),
                           permissions = std::move(permissions)](const ApiReply& reply) {
      if (!reply.ok() && reply.status != 404) return fail(reply, "ask which APIs the server has");
      const auto versions = parse_object(reply.body);
      if (!versions || text_at(versions->root(), "kind") != "APIVersions") {
        found_.error =
            concat(client_.server(), " is no Kubernetes API server; check the server in the kubeconfig");
        return;
      }
      std::map<std::string, std::vector<ApiResource>> groups;
      for (const ApiResource& resource : resources) groups[group_path(resource)].push_back(resource);
      for (const auto& [path, members] : groups) discover(path, members);
      for (const Permission& permission : permissions) review(permission);
    });
  }

 private:
  void ask(ApiCall call, std::function<void(const ApiReply&)> then) {
    ++open_;
    call.timeout = kCheckTimeout;
    client_.send(std::move(call), [self = shared_from_this(), then = std::move(then)](const ApiReply& reply) {
      then(reply);
      if (--self->open_ > 0) return;
      std::ranges::sort(self->found_.absent, {}, &ApiResource::plural);
      std::ranges::sort(self->found_.denied);
      self->done_(self->found_);
    });
  }

  void fail(const ApiReply& reply, std::string_view action) {
    if (found_.error.empty()) found_.error = explain(reply, client_, action);
  }

  // Listing alone would not do: the server denies access even to what it does not have.
  void discover(const std::string& path, const std::vector<ApiResource>& members) {
    ask({.path = path}, [this, path, members](const ApiReply& reply) {
      if (!reply.ok() && reply.status != 404) return fail(reply, "read " + path);
      for (const ApiResource& resource : members) {
        if (serves(reply, resource)) {
          try_listing(resource);
        } else {
          found_.absent.push_back(resource);
        }
      }
    });
  }

  void try_listing(const ApiResource& resource) {
    ask({.path = collection_path(resource) + "?limit=1"},
        [this, action = "list " + full_name(resource)](const ApiReply& reply) {
          if (reply.status == 403) return found_.denied.push_back(action);
          if (!reply.ok()) fail(reply, action);
        });
  }

  // Only a plain no counts, since not every server answers reviews.
  void review(const Permission& permission) {
    const auto& [verb, resource, subresource, namespace_name, name] = permission;
    const std::string attributes = concat(
        R"({"verb":)", json_string(verb), R"(,"group":)", json_string(group_of(resource.api_version)),
        R"(,"resource":)", json_string(resource.plural), R"(,"subresource":)", json_string(subresource),
        R"(,"namespace":)", json_string(namespace_name), R"(,"name":)", json_string(name), '}');
    const std::string action =
        concat(verb, ' ', full_name(resource), subresource.empty() ? "" : "/", subresource,
               name.empty() ? "" : concat(' ', namespace_name, namespace_name.empty() ? "" : "/", name));
    ask({"POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
         concat(R"({"apiVersion":"authorization.k8s.io/v1","kind":"SelfSubjectAccessReview",)",
                R"("spec":{"resourceAttributes":)", attributes, "}}")},
        [this, action](const ApiReply& reply) {
          const auto answer = parse_object(reply.body);
          if (answer && text_at(answer->root()["status"], "allowed") == "false")
            found_.denied.push_back(action);
        });
  }

  ApiClient& client_;
  std::function<void(const AccessCheck&)> done_;
  AccessCheck found_;
  int open_ = 0;
};

}  // namespace

std::string AccessCheck::denial() const {
  constexpr std::size_t kMostNamed = 12;
  const std::size_t named = std::min(denied.size(), kMostNamed);
  return concat("permission denied to ", join(std::span(denied).first(named), ", "),
                named < denied.size() ? concat(" and ", denied.size() - named, " more") : "");
}

void check_access(ApiClient& client, std::vector<ApiResource> resources, std::vector<Permission> permissions,
                  std::function<void(const AccessCheck&)> done) {
  std::make_shared<AccessChecker>(client, std::move(done))
      ->start(std::move(resources), std::move(permissions));
}

}  // namespace nodesmith::kube
