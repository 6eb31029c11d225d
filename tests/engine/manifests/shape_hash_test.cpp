#include <functional>
#include <map>
#include <unordered_set>

#include "model/hashes.hpp"
#include "reading.hpp"

namespace nodesmith::reading {
namespace {

// Shapes with one hash are compared one by one, which makes reading quadratic.
TEST(Shapes, ThatDifferInOneFieldHashDifferently) {
  constexpr int kShapes = 1000;
  const auto app = [](const std::string& name) { return Requirements::equal_to({{"app", name}}); };
  const auto term = [&](const std::string& name) { return AffinityTerm{"zone", {{"default"}, app(name)}}; };
  const std::map<std::string, std::function<PodShape(const std::string&)>> variants{
      {"node selector", [&](const std::string& name) { return PodShape{.node_selector = app(name)}; }},
      {"node affinity", [&](const std::string& name) { return PodShape{.required_terms = {app(name)}}; }},
      {"preferred node affinity",
       [&](const std::string& name) { return PodShape{.preferred_terms = {{1, app(name)}}}; }},
      {"toleration", [](const std::string& name) { return PodShape{.tolerations = {Toleration{name}}}; }},
      {"volume", [](const std::string& name) { return PodShape{.volumes = {Volume{name}}}; }},
      {"volume's nodes",
       [&](const std::string& name) { return PodShape{.volumes = {Volume{.reachable_from = {app(name)}}}}; }},
      {"spread",
       [&](const std::string& name) { return PodShape{.spreads = {{"zone", term(name).selector}}}; }},
      {"affinity", [&](const std::string& name) { return PodShape{.affinity = {term(name)}}; }},
      {"anti-affinity", [&](const std::string& name) { return PodShape{.anti_affinity = {term(name)}}; }},
      {"preferred affinity",
       [&](const std::string& name) { return PodShape{.preferred_affinity = {{1, term(name)}}}; }}};
  for (const auto& [field, shape_with] : variants) {
    std::unordered_set<std::uint64_t> hashes;
    for (int number = 0; number < kShapes; ++number)
      hashes.insert(hash_of(shape_with(std::to_string(number))));
    EXPECT_EQ(hashes.size(), kShapes) << field;
  }
}

}  // namespace
}  // namespace nodesmith::reading
