#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "loader/edits/node_group_pools.hpp"
#include "loader/load.hpp"
#include "loader/repricer.hpp"

// What-ifs: changed copies of a problem that was loaded as editable. An edit changes a copy of the objects
// that were read (LoadedObjects) and assembles the problem anew, so it gives just what edited manifests
// would, though nothing is parsed again. Each throws InputError for what the manifests could not say.
namespace nodesmith {

// How many replicas each workload wants or, if only its pods are in the input, has. DaemonSets are left out.
using Replicas = std::map<Workload, std::int64_t>;
[[nodiscard]] Replicas replicas_of(const LoadedProblem& loaded);

// Pods that are too many go, in the order in which their controller would delete them.
[[nodiscard]] LoadedProblem with_replicas(const LoadedProblem& loaded, const Replicas& replicas);

// Sets the ratio annotation on a workload's template and pods; an empty one removes it. With no workload it
// is set on all that neither choose nodes by its key nor have a ratio of another.
[[nodiscard]] LoadedProblem with_ratio(const LoadedProblem& loaded, const std::string& annotation,
                                       const std::optional<Workload>& workload);

// Each object replaces any of the same kind and name.
[[nodiscard]] LoadedProblem with_objects(const LoadedProblem& loaded, std::span<const Source> sources);
// The same, but quicker, for NodePools alone. The pools named in `removed` go, and their nodes stay.
[[nodiscard]] LoadedProblem with_pools(const LoadedProblem& loaded, std::span<const Source> pools,
                                       std::span<const std::string> removed);

// The zone's nodes go. Their pods are pending again, but for those that go with a node. `pools` is as above.
[[nodiscard]] LoadedProblem without_zone(const LoadedProblem& loaded, const std::string& zone,
                                         std::span<const Source> pools);

// With these pools and their NodeClasses, and each pool's nodes labelled as its own.
[[nodiscard]] LoadedProblem with_group_pools(const LoadedProblem& loaded, std::span<const GroupPool> pools);
// With the same, but without those nodes: their pods are pending, as in without_zone().
[[nodiscard]] LoadedProblem with_groups_replaced(const LoadedProblem& loaded,
                                                 std::span<const GroupPool> pools);

// See count_use(). None if the input has no PodMetrics.
[[nodiscard]] std::optional<LoadedProblem> with_use_counted(const LoadedProblem& loaded);

// As LoadRequest::rolls_out would have left it.
[[nodiscard]] LoadedProblem rolled_out(const LoadedProblem& loaded);

// After overlays and earlier changes, and for running nodes too.
[[nodiscard]] LoadedProblem with_prices(const LoadedProblem& loaded, PriceEdit change);

}  // namespace nodesmith
