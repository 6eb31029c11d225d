#pragma once

#include <string_view>

#include "document/field.hpp"
#include "document/notices.hpp"
#include "manifests/objects/inventory.hpp"

// A reader for each kind. It checks one object and puts it in the Inventory, in place of an earlier one of
// the same name, and looks at no other object. It throws InputError for what the API server would refuse.
//
// To add a kind: give it a row in kind_table.cpp, a reader here, and a member of Inventory; then use
// that member in assembly/. The compiler asks for the rest.
namespace nodesmith {

struct Object {
  Field root;
  std::string_view group;
  std::string_view kind;
  ObjectName name;
  Origin origin;

  [[nodiscard]] Field spec() const { return root["spec"]; }
  [[nodiscard]] Field metadata() const { return root["metadata"]; }
  [[nodiscard]] Field annotation(std::string_view key) const { return metadata()["annotations"][key]; }
  [[nodiscard]] bool is_deleting() const { return static_cast<bool>(metadata()["deletionTimestamp"]); }
  [[nodiscard]] bool is_from_cluster() const {
    return !metadata().text_at("uid").empty() || !metadata().text_at("resourceVersion").empty();
  }
  [[nodiscard]] bool is_hook() const;  // Of Helm or Argo CD. A chart's tests are hooks too.
  [[nodiscard]] bool has_condition(std::string_view type) const;  // That is True.
  [[nodiscard]] Owner owner() const;                              // Its controller, or else its first owner.
};

// `apps` of `apps/v1`; empty for `v1`.
[[nodiscard]] std::string_view group_of(std::string_view api_version);

// The readers take time quadratic in the length of some lists, so this refuses long ones.
void check_entry_counts(const Document& document);

using KindReader = void(const Object& object, Inventory& inventory, Notices& notices);

KindReader read_pod;
KindReader read_workload;
KindReader read_standalone_template;
KindReader read_buffer;
KindReader read_autoscaler;
KindReader read_scaled_object;
KindReader read_vertical_autoscaler;
KindReader read_pod_metrics;
KindReader read_custom_object;
KindReader read_definition;
KindReader read_unread_resource;

KindReader read_pool;
KindReader read_node;
KindReader read_node_claim;
KindReader read_csi_node;
KindReader read_node_class;
KindReader read_node_overlay;

KindReader read_volume_claim;
KindReader read_volume;
KindReader read_storage_class;

KindReader read_device_class;
KindReader read_resource_claim;
KindReader read_resource_claim_template;
KindReader read_resource_slice;
KindReader read_device_taint_rule;
KindReader read_pod_group;

KindReader read_pod_disruption_budget;
KindReader read_namespace;
KindReader read_limit_range;
KindReader read_runtime_class;
KindReader read_priority_class;
KindReader read_service;

// The `template` of a workload, and what its annotations say of evictions.
[[nodiscard]] PodTemplate read_workload_template(Field pod, const Object& object,
                                                 std::optional<Field> volume_claim_templates,
                                                 Notices& notices);
[[nodiscard]] EvictionTerms read_template_eviction_terms(Field pod);
[[nodiscard]] int read_pod_count(Field field, int otherwise);
// Its nodeClassRef is as written: any part may be empty.
[[nodiscard]] NodePool read_pool_spec(Field spec, std::string name, Notices& notices);
[[nodiscard]] std::vector<SpreadConstraint> read_scheduler_config(Field root, Notices& notices);

}  // namespace nodesmith
