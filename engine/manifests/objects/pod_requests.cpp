#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "manifests/objects/pod_template.hpp"
#include "manifests/values.hpp"

namespace nodesmith {
namespace {

using Role = ContainerRequests::Role;

void check_container_resource(Field entry) {
  constexpr std::array kStandard{resource::kCpu, resource::kMemory, resource::kEphemeralStorage};
  const std::string_view name = entry.key();
  if (name.find('/') != std::string_view::npos) {
    const Quantity quantity = entry ? read_quantity(entry) : Quantity();
    if (quantity != Quantity::of_units(quantity.units()) &&
        name.find("kubernetes.io/") == std::string_view::npos) {
      entry.fail("must be a whole number, as every extended resource");
    }
  } else if (std::ranges::find(kStandard, name) == kStandard.end() &&
             !name.starts_with(resource::kHugepagesPrefix)) {
    const std::string hint = equal_ignoring_case(name, "gpu") ? "" : suggestion(name, kStandard);
    entry.fail("is not a resource of a container" +
               (hint.empty() ? "; others have a domain, as nvidia.com/gpu" : hint));
  }
}

struct Bounds {
  Quantities requests;
  Quantities limits;
};

Bounds read_bounds(Field resources, Notices& notices) {
  resources.check_keys({"requests", "limits", "claims"}, notices);
  const Field requests = resources["requests"];
  const Field limits = resources["limits"];
  Bounds bounds{read_quantities(requests, notices), read_quantities(limits, notices)};
  for (const Field entry : requests.entries()) check_container_resource(entry);
  for (const Field entry : limits.entries()) check_container_resource(entry);
  for (const auto& [name, request] : bounds.requests) {
    if (const Quantity* limit = bounds.limits.find(name); limit != nullptr && request > *limit) {
      requests[name].fail(
          concat("the request of ", request.canonical(), " is above the limit of ", limit->canonical()));
    }
  }
  return bounds;
}

bool resize_is_infeasible(Field status) {
  for (const Field condition : status["conditions"].items()) {
    if (condition["type"].text_or("") == "PodResizePending")
      return condition["reason"].text_or("") == "Infeasible";
  }
  return status["resize"].text_or("") == "Infeasible";
}

// While a container is being resized, it holds the most of what it asks for, has, and was granted.
void count_resize(Field container, Field status, Field statuses, Quantities& requests) {
  for (const Field actual : statuses.items()) {
    if (!actual["resources"] && !actual["allocatedResources"]) continue;
    if (actual["name"].text_or("") != container["name"].text_or("")) continue;
    if (resize_is_infeasible(status)) requests = {};
    for (const Field held : {actual["resources"]["requests"], actual["allocatedResources"]}) {
      for (const Field entry : held.entries()) {
        Quantity& request = requests[resource_name(entry)];
        request = std::max(request, read_quantity(entry));
      }
    }
  }
}

ContainerRequests read_container(Field container, Role role, Notices& notices) {
  container.check_keys({"name",
                        "image",
                        "resources",
                        "env",
                        "ports",
                        "volumeMounts",
                        "imagePullPolicy",
                        "terminationMessagePath",
                        "terminationMessagePolicy",
                        "command",
                        "args",
                        "envFrom",
                        "livenessProbe",
                        "readinessProbe",
                        "startupProbe",
                        "securityContext",
                        "lifecycle",
                        "workingDir",
                        "resizePolicy",
                        "restartPolicy",
                        "restartPolicyRules",
                        "volumeDevices",
                        "stdin",
                        "stdinOnce",
                        "tty"},
                       notices);
  auto [requests, limits] = read_bounds(container["resources"], notices);
  fill_in(requests, limits);
  return {role, std::move(requests)};
}

Quantities read_whole_pod(Field resources, const std::vector<ContainerRequests>& containers,
                          Notices& notices) {
  const auto [requests, limits] = read_bounds(resources, notices);
  const auto is_shared = [](std::string_view name) {
    return name == resource::kCpu || name == resource::kMemory ||
           name.starts_with(resource::kHugepagesPrefix);
  };
  Quantities whole;
  for (const auto& limit : limits) {
    const auto asks = [&](const ContainerRequests& container) {
      return container.requests.contains(limit.first);
    };
    if (is_shared(limit.first) && std::ranges::none_of(containers, asks)) whole[limit.first] = limit.second;
  }
  for (const auto& [name, request] : requests) {
    if (is_shared(name)) whole[name] = request;
  }
  return whole;
}

}  // namespace

PodRequests read_pod_requests(Field pod, Notices& notices) {
  const Field spec = pod["spec"];
  const Field status = pod["status"];
  PodRequests all;
  for (const Field container : spec["initContainers"].items()) {
    const Role role = is_sidecar(container) ? Role::kSidecar : Role::kInit;
    all.containers.push_back(read_container(container, role, notices));
    if (role == Role::kSidecar) {
      count_resize(container, status, status["initContainerStatuses"], all.containers.back().requests);
    }
  }
  if (spec["containers"].required().items().empty()) spec["containers"].fail("needs at least one container");
  for (const Field container : spec["containers"].items()) {
    all.containers.push_back(read_container(container, Role::kMain, notices));
    count_resize(container, status, status["containerStatuses"], all.containers.back().requests);
  }
  all.whole_pod = read_whole_pod(spec["resources"], all.containers, notices);
  all.overhead = read_quantities(spec["overhead"], notices);
  return all;
}

void fill_in(Quantities& requests, const Quantities& defaults) {
  for (const auto& [name, quantity] : defaults) {
    if (!requests.contains(name)) requests[name] = quantity;
  }
}

bool is_sidecar(Field init_container) {
  const Field policy = init_container["restartPolicy"];
  return policy && policy.one_of({"Always", "OnFailure", "Never"}) == 0;
}

}  // namespace nodesmith
