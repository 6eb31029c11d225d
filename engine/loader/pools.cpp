#include "loader/pools.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/kwok/catalog.hpp"
#include "document/json_text.hpp"
#include "loader/edits/json_edits.hpp"

namespace nodesmith {
namespace {

constexpr std::string_view kDefaultName = "default";

struct NodeClassKind {
  std::string_view group;
  std::string_view kind;
};
constexpr NodeClassKind kEc2{aws::kGroup, aws::kNodeClassKind};
constexpr NodeClassKind kKwok{kwok::kGroup, kwok::kNodeClassKind};
constexpr std::array kNodeClassKinds{kEc2, kKwok};

// `keyed` is labels or requirements.
const NodeClassKind* provider_of_keys(const auto& keyed) {
  for (const NodeClassKind& provider : kNodeClassKinds) {
    const auto is_its = [&](const auto& entry) { return entry.first.starts_with(provider.group); };
    if (std::ranges::any_of(keyed, is_its)) return &provider;
  }
  return nullptr;
}

// The best evidence first: the NodeClass of that name, the pool's own keys, and then the rest of the input.
NodeClassKind infer_provider(const NodePool& pool, const Manifests& manifests, bool with_catalog_file) {
  const NodeClassRef& ref = pool.node_class;
  const NodeClassKind* by_keys = provider_of_keys(pool.requirements);
  const ProviderObject* named = nullptr;
  for (const ProviderObject& object : manifests.node_classes) {
    if (object.name != ref.name || (!ref.group.empty() && object.group != ref.group)) continue;
    if (named == nullptr || (by_keys != nullptr && object.kind == by_keys->kind)) named = &object;
  }
  if (named != nullptr) return {named->group, named->kind};
  if (const auto* known = std::ranges::find(kNodeClassKinds, ref.group, &NodeClassKind::group);
      known != kNodeClassKinds.end())
    return *known;
  if (by_keys != nullptr) return *by_keys;

  std::set<std::string_view> kinds;
  for (const ProviderObject& object : manifests.node_classes) kinds.insert(object.kind);
  for (const NodePool& other : manifests.problem.pools) kinds.insert(other.node_class.kind);
  if (kinds.contains(kEc2.kind)) return kEc2;
  return with_catalog_file || kinds.contains(kKwok.kind) ? kKwok : kEc2;
}

// The only NodeClass of this kind in the input, else `default`.
std::string infer_name(std::string_view kind, std::span<const ProviderObject> classes) {
  const bool only_one = std::ranges::count(classes, kind, &ProviderObject::kind) == 1;
  return only_one ? std::ranges::find(classes, kind, &ProviderObject::kind)->name : std::string(kDefaultName);
}

std::vector<Requirement> default_requirements(bool with_catalog_file) {
  const Requirement on_demand{std::string(label::kCapacityType), Operator::kIn, {"on-demand"}};
  if (with_catalog_file) return {on_demand};
  return {on_demand,
          {std::string(label::kArch), Operator::kIn, {"amd64"}},
          {std::string(aws::kCategoryLabel), Operator::kIn, {"c", "m", "r"}},
          {std::string(aws::kGenerationLabel), Operator::kGt, {"2"}}};
}

}  // namespace

void add_default_pool(Manifests& manifests, bool with_catalog_file, Notices& notices) {
  const NodeClassKind provider = with_catalog_file ? kKwok : kEc2;
  NodePool& pool = manifests.problem.pools.emplace_back();
  pool.name = kDefaultName;
  pool.node_class = {std::string(provider.group), std::string(provider.kind),
                     infer_name(provider.kind, manifests.node_classes)};
  pool.requirements.add(label::kNodePool, ValueSet::only(pool.name));
  pool.requirements.add(label::kRegistered, ValueSet::only("true"));
  pool.requirements.add(label::kInitialized, ValueSet::only("true"));
  for (const Requirement& requirement : default_requirements(with_catalog_file))
    pool.requirements.add(requirement);
  manifests.pool_locations.push_back({.object = "the default NodePool"});

  std::string offered = "every on-demand offering of the instance-type file";
  if (!with_catalog_file) {
    const auto is_its = [&](const ProviderObject& object) {
      return object.kind == provider.kind && object.name == pool.node_class.name;
    };
    offered = concat("EC2's on-demand amd64 types of categories c, m and r, from generation 3 on, with ",
                     std::ranges::any_of(manifests.node_classes, is_its)
                         ? concat("EC2NodeClass ", pool.node_class.name)
                         : "AL2023 and a 20Gi volume");
  }
  notices.assume("default pools", {}, concat("the input has no NodePool, so a default one offers ", offered));
}

std::vector<std::string> pool_manifests(const Manifests& manifests, bool with_catalog_file) {
  std::vector<std::string> texts;
  texts.reserve(manifests.problem.pools.size());
  for (const Document& document : manifests.pool_documents) texts.push_back(to_json(document.root()));
  if (texts.size() == manifests.problem.pools.size()) return texts;
  Json requirements;
  for (const auto& [key, op, values] : default_requirements(with_catalog_file))
    requirements.push_back({{"key", key}, {"operator", name_of(op)}, {"values", values}});
  const auto& [group, kind, name] = manifests.problem.pools.back().node_class;
  const Json spec{{"nodeClassRef", {{"group", group}, {"kind", kind}, {"name", name}}},
                  {"requirements", requirements}};
  texts.push_back(dump({{"apiVersion", "karpenter.sh/v1"},
                        {"kind", "NodePool"},
                        {"metadata", {{"name", kDefaultName}}},
                        {"spec", {{"template", {{"spec", spec}}}}}}));
  return texts;
}

void complete_node_class_refs(Manifests& manifests, bool with_catalog_file, Notices& notices) {
  std::vector<NodePool>& pools = manifests.problem.pools;
  std::vector<NodeClassRef> refs;  // Kept apart, so that one inference is no evidence for the next.
  for (const NodePool& pool : pools) {
    NodeClassRef& ref = refs.emplace_back(pool.node_class);
    const bool complete = !ref.kind.empty() && !ref.name.empty();
    if (ref.kind.empty()) {
      const NodeClassKind provider = infer_provider(pool, manifests, with_catalog_file);
      ref.kind = provider.kind;
      if (ref.group.empty()) ref.group = provider.group;
    }
    const auto* known = std::ranges::find(kNodeClassKinds, ref.kind, &NodeClassKind::kind);
    if (ref.group.empty() && known != kNodeClassKinds.end()) ref.group = known->group;
    if (ref.name.empty()) ref.name = infer_name(ref.kind, manifests.node_classes);
    if (complete) continue;
    notices.assume("incomplete nodeClassRefs", manifests.pool_locations[refs.size() - 1],
                   concat("its nodeClassRef is taken to mean ", ref.kind, ' ', ref.name));
  }
  for (std::size_t index = 0; index < pools.size(); ++index) {
    const NodeClassRef& ref = pools[index].node_class = std::move(refs[index]);
    if (!ref.group.empty()) pools[index].requirements.add(node_class_label(ref), ValueSet::only(ref.name));
  }
}

NodeClassRef node_class_of(const Node& node) {
  const NodeClassKind* provider = provider_of_keys(node.labels);
  if (provider == nullptr) return {};
  NodeClassRef ref{std::string(provider->group), std::string(provider->kind)};
  ref.name = node.labels.get(node_class_label(ref));
  return ref;
}

}  // namespace nodesmith
