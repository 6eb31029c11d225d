#include "report/pod_lookup.hpp"

#include <map>
#include <stdexcept>

#include "base/text.hpp"

namespace nodesmith {
namespace {

// For each namespace, the pod most worth explaining among those that `fits` accepts.
std::map<std::string_view, PodIndex> candidates(const Problem& problem, const Plan& plan, const auto& fits) {
  std::map<std::string_view, PodIndex> found;
  const auto offer = [&](PodIndex pod) {
    if (fits(pod)) found.emplace(problem.shape_of(pod).namespace_name, pod);
  };
  for (const UnschedulablePods& entry : plan.unschedulable) {
    for (const PodIndex pod : entry.pods) offer(pod);
  }
  for (const bool pending : {true, false}) {
    for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
      if (problem.pods[pod].is_pending() == pending) offer(pod);
    }
  }
  return found;
}

std::string suggestion(const Problem& problem, std::string_view name, bool qualified) {
  if (problem.pods.empty()) return "the input has no pods";
  std::vector<std::string> known;
  known.reserve(problem.workloads.size() + problem.pods.size());
  for (const Workload& workload : problem.workloads) {
    known.push_back(qualified ? concat(workload.namespace_name, "/", workload.name) : workload.name);
  }
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    known.push_back(qualified ? problem.full_name(pod) : problem.pods[pod].name);
  }
  if (const auto meant = likely_meant(name, known)) return concat("did you mean ", *meant, "?");
  return concat("names look like ", problem.full_name(0));
}

}  // namespace

PodIndex find_pod(const Problem& problem, const Plan& plan, std::string_view name) {
  const std::size_t slash = name.find('/');
  const bool qualified = slash != std::string_view::npos;
  const std::string_view own_name = qualified ? name.substr(slash + 1) : name;
  const auto in_namespace = [&](PodIndex pod) {
    return !qualified || problem.shape_of(pod).namespace_name == name.substr(0, slash);
  };

  auto found = candidates(
      problem, plan, [&](PodIndex pod) { return problem.pods[pod].name == own_name && in_namespace(pod); });
  if (found.empty()) {
    found = candidates(problem, plan, [&](PodIndex pod) {
      const Index workload = problem.shape_of(pod).workload;
      return workload != kNone && problem.workloads[workload].name == own_name && in_namespace(pod);
    });
  }
  if (found.empty()) {
    throw std::invalid_argument(
        concat("no pod or workload is named ", name, "; ", suggestion(problem, name, qualified)));
  }
  if (found.size() > 1) {
    throw std::invalid_argument(concat(name, " is in ", found.size(), " namespaces; say which, as in ",
                                       found.begin()->first, "/", name));
  }
  return found.begin()->second;
}

}  // namespace nodesmith
