#include "cluster/pool_hash.hpp"

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "manifests/objects/disruption.hpp"

namespace nodesmith {
namespace {

using Hash = std::uint64_t;
using Part = std::optional<Hash>;  // None: the field is absent.

// FNV-1.
constexpr Hash kStart = 14695981039346656037U;
Hash with_byte(Hash hash, std::uint8_t byte) { return (hash * 1099511628211U) ^ byte; }

Hash of_text(std::string_view text) {
  Hash hash = kStart;
  for (const char letter : text) hash = with_byte(hash, static_cast<std::uint8_t>(letter));
  return hash;
}

Hash of_numbers(std::initializer_list<std::uint64_t> numbers) {
  Hash hash = kStart;
  for (const std::uint64_t number : numbers) {
    for (unsigned shift = 0; shift < 64; shift += 8)
      hash = with_byte(hash, static_cast<std::uint8_t>(number >> shift));
  }
  return hash;
}

Hash of_record(std::string_view tag, std::initializer_list<std::pair<std::string_view, Part>> fields) {
  Hash hash = of_text(tag);
  for (const auto& [name, part] : fields) {
    if (part) hash = of_numbers({hash ^ of_numbers({of_text(name), *part})});
  }
  return hash;
}

Part unless_empty(std::string_view text) { return text.empty() ? Part() : of_text(text); }

Part of_map(Field map) {
  if (!map) return std::nullopt;
  Hash mixed = 0;
  for (const Field entry : map.entries())
    mixed ^= of_numbers({of_text(entry.key()), of_text(entry.text_or(""))});
  return of_numbers({mixed});
}

Part of_taints(Field list) {
  if (!list) return std::nullopt;
  Hash mixed = 0;
  for (const Field taint : list.items()) {
    mixed ^= of_record("Taint", {{"Key", unless_empty(taint["key"].text_or(""))},
                                 {"Value", unless_empty(taint["value"].text_or(""))},
                                 {"Effect", unless_empty(taint["effect"].text_or(""))}});
  }
  return mixed;
}

Hash of_span(std::chrono::nanoseconds span) { return of_numbers({static_cast<std::uint64_t>(span.count())}); }

Part of_grace_period(Field field) {
  if (!field) return std::nullopt;
  const auto span = read_duration(field);
  return of_record("Duration", {{"Duration", span.count() == 0 ? Part() : of_span(span)}});
}

Part of_expiry(Field field) {
  if (field.text_or("") == "Never") return std::nullopt;
  return of_record("NillableDuration",
                   {{"Duration", of_span(field ? read_duration(field) : std::chrono::hours(720))}});
}

bool has_dated_taint(Field spec) {
  for (const Field list : {spec["taints"], spec["startupTaints"]}) {
    for (const Field taint : list.items()) {
      if (taint["timeAdded"]) return true;
    }
  }
  return false;
}

}  // namespace

PoolHash hash_pool_template(Field pool_template, const NodeClassRef& node_class) {
  const Field spec = pool_template["spec"];
  const Part labels = of_map(pool_template["metadata"]["labels"]);
  const Part annotations = of_map(pool_template["metadata"]["annotations"]);
  const Part metadata = labels || annotations
                            ? of_record("ObjectMeta", {{"Labels", labels}, {"Annotations", annotations}})
                            : Part();
  const Hash reference = of_record("NodeClassReference", {{"Kind", unless_empty(node_class.kind)},
                                                          {"Name", unless_empty(node_class.name)},
                                                          {"Group", unless_empty(node_class.group)}});
  const Hash machine = of_record("NodeClaimTemplateSpec",
                                 {{"Taints", of_taints(spec["taints"])},
                                  {"StartupTaints", of_taints(spec["startupTaints"])},
                                  {"NodeClassRef", reference},
                                  {"TerminationGracePeriod", of_grace_period(spec["terminationGracePeriod"])},
                                  {"ExpireAfter", of_expiry(spec["expireAfter"])}});
  return {std::to_string(of_record("NodeClaimTemplate", {{"ObjectMeta", metadata}, {"Spec", machine}})),
          has_dated_taint(spec) ? "nodesmith-v1" : "v3"};
}

}  // namespace nodesmith
