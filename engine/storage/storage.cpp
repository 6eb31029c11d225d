#include "storage/storage.hpp"

#include <utility>

#include "kube/json.hpp"
#include "manifests/objects/disruption.hpp"
#include "storage/basis_layout.hpp"

namespace nodesmith::storage {
namespace {

void restore_policy(NodePool& pool, const Document& manifest) {
  Notices unheard;
  pool.disruption = read_disruption_policy(manifest.root()["spec"]["disruption"], unheard);
}

std::string written(const auto& value) {
  Writer archive;
  archive(value);
  return std::move(archive).bytes();
}

void read(std::string_view bytes, auto& value) {
  Reader archive(bytes);
  archive(value);
  archive.finish();
}

}  // namespace

template <typename Archive>
void transfer(Archive& archive, Basis& basis) {
  auto& [objects, pools, catalog_file, zones, price_changes, notices, skipped, revisions, ec2_catalogs] =
      basis;
  archive(objects, pools, catalog_file, zones, price_changes, notices, skipped, revisions);
  if constexpr (Archive::kReads) {
    for (auto& [name, pool] : basis.pools) restore_policy(pool.pool, pool.document);
  }
}

void transfer(auto& archive, LoadedProblem& loaded) {
  auto& [problem, notices, skipped_kinds, load_seconds, pool_manifests, basis] = loaded;
  archive(problem, notices, skipped_kinds, pool_manifests, basis);
}

std::string store(const LoadedProblem& loaded) { return written(loaded); }
std::string store(const Plan& plan) { return written(plan); }
std::string store(const disruption::Consolidation& consolidation) { return written(consolidation); }
std::string store(const SolveOptions& options) { return written(options); }

void restore(std::string_view bytes, LoadedProblem& loaded) {
  read(bytes, loaded);
  for (std::size_t at = 0; at < loaded.problem.pools.size(); ++at)
    restore_policy(loaded.problem.pools[at], kube::parse_object(loaded.pool_manifests.at(at)).value());
}
void restore(std::string_view bytes, Plan& plan) { read(bytes, plan); }
void restore(std::string_view bytes, disruption::Consolidation& consolidation) { read(bytes, consolidation); }
void restore(std::string_view bytes, SolveOptions& options) { read(bytes, options); }

}  // namespace nodesmith::storage
