#include "programs/controller/leadership.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <random>
#include <utility>

#include "base/text.hpp"
#include "document/scalars.hpp"

namespace nodesmith::program {

Leadership::Leadership(const kube::Config& config, kube::ClientOptions client,
                       kube::ExclusiveElectionConfig election)
    : client_(config, std::move(client), loop_, loop_) {
  loop_.post([this, election = std::move(election)] { election_.emplace(election, client_); });
  thread_ = std::thread([this] { loop_.run(); });
}

Leadership::~Leadership() {
  loop_.post([this] {
    loop_.after(std::chrono::seconds(3), [this] { loop_.quit(); });
    election_->resign([this] { loop_.quit(); });
  });
  thread_.join();
}

void Leadership::set_veto(std::string reason) {
  loop_.post([this, reason = std::move(reason)] { election_->set_veto(reason); });
}

std::string other_providers_veto(const Cache& cache) {
  const auto claims = cache.node_claims.all();
  const auto is_ours = [&cache](const auto& claim) { return cache.is_ours(claim->spec->node_class); };
  if (claims.empty() || std::ranges::any_of(claims, is_ours)) return "";
  const NodeClaimRecord& first = *claims.front();
  return concat(
      "no NodeClaim is of this provider, whose NodeClass is ", cache.resource(Kind::kNodeClass).kind,
      ", and ", first.meta.name, " refers to the kind ", printable(first.spec->node_class.kind),
      "; correct --provider, or give --ignore-other-providers if two providers are to share the cluster");
}

std::string unique_identity() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  std::random_device entropy;
  std::string uuid = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";
  for (char& c : uuid) {
    if (c == 'x') c = "0123456789abcdef"[entropy() % 16];
  }
  return concat(host.data(), '_', uuid);
}

}  // namespace nodesmith::program
