#include "manifests/custom/definitions.hpp"

#include <string>
#include <vector>

#include "base/text.hpp"
#include "document/parse.hpp"
#include "manifests/custom/custom_objects.hpp"
#include "manifests/custom/expressions.hpp"
#include "manifests/objects/kinds.hpp"

namespace nodesmith {
namespace {

constexpr const char* kDefinitions =
#include "definitions.inc"
    ;

void check_variables(Field let, std::vector<std::string>& variables) {
  for (const Field variable : let.entries()) {
    check_expression(variable, variables);
    variables.emplace_back(variable.key());
  }
}

void check_pod_set(Field pod_set, std::vector<std::string> variables, Notices& notices) {
  pod_set.required().check_keys(
      {"forEach", "let", "if", "name", "replicas", "podsPerReplica", "minReplicas", "maxReplicas",
       "scheduled", "scaleTarget", "perNode", "runsToCompletion", "gang", "labels", "selector", "template",
       "workloadRef", "volumeClaimTemplates"},
      notices);
  if (!pod_set["workloadRef"]) pod_set["template"].required();
  check_expression(pod_set["forEach"], variables);
  if (pod_set["forEach"]) variables.insert(variables.end(), {"item", "key"});
  check_variables(pod_set["let"], variables);
  for (const Field entry : pod_set.entries()) check_expression(entry, variables);
}

}  // namespace

const std::map<WorkloadKind, Field>& built_in_definitions() {
  static const std::vector<Document> file =
      parse_documents(Source::of_text("built-in definitions", kDefinitions));
  static const std::map<WorkloadKind, Field> by_kind = [] {
    std::map<WorkloadKind, Field> all;
    for (const Field definition : file.front().root()["definitions"].items())
      all.emplace(WorkloadKind(definition["group"].text(), definition["kind"].text()), definition);
    return all;
  }();
  return by_kind;
}

std::optional<Field> definition_of(const WorkloadKind& kind, const Inventory& inventory) {
  if (const Document* own = find_in(inventory.definitions, kind)) return own->root()["spec"];
  const auto& built_in = built_in_definitions();
  if (const Field* definition = find_in(built_in, kind)) return *definition;
  const std::string_view group = kind.owner_kind().substr(name_of(kind).size());
  const Field* of_group = find_in(built_in, WorkloadKind(concat('*', group)));
  return of_group != nullptr ? std::optional(*of_group) : std::nullopt;
}

void check_definition(Field definition, Notices& notices) {
  definition.check_keys({"group", "kind", "plural", "versions", "let", "stopped", "omitted", "podSets"},
                        notices);
  if (!definition["omitted"]) definition["podSets"].required();
  std::vector<std::string> variables;
  check_variables(definition["let"], variables);
  check_expression(definition["stopped"], variables);
  check_expression(definition["omitted"], variables);
  for (const Field pod_set : definition["podSets"].items()) check_pod_set(pod_set, variables, notices);
}

void read_definition(const Object& object, Inventory& inventory, Notices& notices) {
  const Field spec = object.spec().required();
  check_definition(spec, notices);
  const std::string group = spec["group"].string();
  if (!may_have_operator(group) || group.find('/') != std::string::npos)
    spec["group"].fail("must be the API group of a custom resource, such as example.com");
  const WorkloadKind kind(group, spec["kind"].string());
  std::erase_if(inventory.definitions,
                [&](const auto& other) { return other.second.object == title_of(object.kind, object.name); });
  const auto [at, is_new] = inventory.definitions.try_emplace(kind, object.root.copy());
  if (!is_new) spec["kind"].fail(concat("is defined by ", at->second.object, " too; remove one of them"));
}

}  // namespace nodesmith
