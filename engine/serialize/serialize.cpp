#include "serialize/serialize.hpp"

#include <utility>

#include "document/json_text.hpp"
#include "manifests/objects/disruption.hpp"
#include "serialize/objects_layout.hpp"

namespace nodesmith::serialize {
namespace {

void restore_policy(NodePool& pool, const Document& manifest) {
  Notices ignored;
  pool.disruption = read_disruption_policy(manifest.root()["spec"]["disruption"], ignored);
}

std::string written(const auto& value, int format = kFormatVersion) {
  Writer archive(format);
  archive(value);
  return std::move(archive).bytes();
}

void read(std::string_view bytes, int format, auto& value) {
  Reader archive(bytes, format);
  archive(value);
  archive.finish();
}

// Format 1 shows a Job's pod only by its workload, and a running pod's resource claim only by the
// unschedulable reason of its template.
void recover_pod_traits(LoadedProblem& loaded) {
  Problem& problem = loaded.problem;
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    PodShape& shape = problem.shapes.edit(at);
    shape.runs_to_completion = shape.workload != kNone && problem.workloads.at(shape.workload).kind == "Job";
    shape.has_unplanned_claims = shape.unschedulable_reason == kHasResourceClaims;
  }
  if (!loaded.loaded_objects) return;
  for (const Pod& pod : problem.pods) {
    const PodShape& shape = problem.shapes.at(pod.shape);
    const PodObject* object =
        find_in(loaded.loaded_objects->objects->pods, ObjectName{shape.namespace_name, pod.name});
    if (object != nullptr && object->pod->shape.unschedulable_reason == kHasResourceClaims)
      problem.shapes.edit(pod.shape).has_unplanned_claims = true;
  }
}

}  // namespace

template <typename Archive>
void transfer(Archive& archive, LoadedObjects& loaded_objects) {
  auto& [objects, pools, catalog_file, zones, price_edits, notices, skipped, edits, omitted, at_peak,
         rolls_out, objects_by_source, region, catalogs, adopted_nodes, counts_use] = loaded_objects;
  archive.members(8, objects, pools, catalog_file, zones, price_edits, notices, skipped, edits, omitted,
                  at_peak, rolls_out, objects_by_source, region, catalogs.refreshed_prices, adopted_nodes,
                  counts_use);
  if constexpr (Archive::kReads) {
    for (auto& [name, pool] : loaded_objects.pools) restore_policy(pool.pool, pool.document);
  }
}

void transfer(auto& archive, LoadedProblem& loaded) {
  auto& [problem, notices, skipped_kinds, load_seconds, pool_manifests, loaded_objects, omitted, ranges,
         has_range, at_peak, hooks, assumptions, objects_by_source] = loaded;
  archive.members(5, problem, notices, skipped_kinds, pool_manifests, loaded_objects, omitted, ranges,
                  has_range, at_peak, hooks, assumptions, objects_by_source);
}

std::string store(const LoadedProblem& loaded, int format) { return written(loaded, format); }
std::string store(const Plan& plan) { return written(plan); }
std::string store(const disruption::Consolidation& consolidation) { return written(consolidation); }
std::string store(const SolveOptions& options) { return written(options); }

void restore(std::string_view bytes, int format, LoadedProblem& loaded) {
  read(bytes, format, loaded);
  if (format == 1) recover_pod_traits(loaded);
  for (std::size_t at = 0; at < loaded.problem.pools.size(); ++at)
    restore_policy(loaded.problem.pools[at], parse_object(loaded.pool_manifests.at(at)).value());
}
void restore(std::string_view bytes, int format, Plan& plan) { read(bytes, format, plan); }
void restore(std::string_view bytes, int format, disruption::Consolidation& consolidation) {
  read(bytes, format, consolidation);
}
void restore(std::string_view bytes, int format, SolveOptions& options) { read(bytes, format, options); }

}  // namespace nodesmith::serialize
