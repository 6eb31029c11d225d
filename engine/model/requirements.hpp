#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/sorted_map.hpp"
#include "model/labels.hpp"

namespace nodesmith {

enum class Operator : std::uint8_t { kIn, kNotIn, kExists, kDoesNotExist, kGt, kLt, kGte, kLte };

[[nodiscard]] std::string_view name_of(Operator op);
[[nodiscard]] std::optional<Operator> operator_named(std::string_view name);

// One expression, as a manifest writes it.
struct Requirement {
  std::string key;
  Operator op = Operator::kIn;
  std::vector<std::string> values;

  auto operator<=>(const Requirement&) const = default;
};

// The values that one label may take, where "no such label" is a value of its own. Intersection is exact:
// a contradiction allows nothing, not even a missing label.
class ValueSet {
 public:
  ValueSet() = default;  // Anything, or no label.

  // A numeric operator without exactly one integer allows nothing, as in kube-scheduler.
  ValueSet(Operator op, std::vector<std::string> values);
  [[nodiscard]] static ValueSet only(std::string_view value);

  void intersect(const ValueSet& other);

  [[nodiscard]] bool allows(std::string_view value) const;
  [[nodiscard]] bool allows_absent() const { return absent_; }
  [[nodiscard]] bool overlaps(const ValueSet& other) const;
  [[nodiscard]] bool is_empty() const { return !absent_ && !any_value(); }

  // Some allowed value: the first listed, else the lowest allowed integer from 0, else the highest.
  [[nodiscard]] std::optional<std::string> any_value() const;

  // Sorted. If finite, the allowed values; otherwise the excluded ones.
  [[nodiscard]] bool is_finite() const { return finite_; }
  [[nodiscard]] const std::vector<std::string>& listed() const { return listed_; }
  // Inclusive. Only an open set has bounds, and it then allows only integers.
  [[nodiscard]] std::optional<std::int64_t> least() const { return least_; }
  [[nodiscard]] std::optional<std::int64_t> most() const { return most_; }

  // Expressions on `key` that together give this set.
  [[nodiscard]] std::vector<Requirement> expressions(std::string_view key) const;

  auto operator<=>(const ValueSet&) const = default;

 private:
  [[nodiscard]] bool within_bounds(std::string_view value) const;

  bool finite_ = false;
  bool absent_ = true;
  std::vector<std::string> listed_;
  std::optional<std::int64_t> least_;
  std::optional<std::int64_t> most_;
};

// Expressions that must all hold, merged by key. A key that is not listed is free.
class Requirements {
 public:
  Requirements() = default;
  Requirements(std::initializer_list<Requirement> expressions);
  [[nodiscard]] static Requirements equal_to(const Labels& labels);

  void add(const Requirement& expression);
  void add(std::string_view key, const ValueSet& values);
  void add(const Requirements& other);

  [[nodiscard]] const ValueSet* find(std::string_view key) const { return sets_.find(key); }

  // `node_name` answers for label::kNodeName.
  [[nodiscard]] bool matches(const Labels& labels, std::string_view node_name = {}) const;
  // Whether every key that both constrain has a value in common.
  [[nodiscard]] bool overlaps(const Requirements& other) const;

  [[nodiscard]] auto begin() const { return sets_.begin(); }
  [[nodiscard]] auto end() const { return sets_.end(); }
  [[nodiscard]] bool empty() const { return sets_.empty(); }
  [[nodiscard]] std::size_t size() const { return sets_.size(); }

  auto operator<=>(const Requirements&) const = default;

 private:
  SortedMap<ValueSet> sets_;
};

// For messages: `kubernetes.io/arch=arm64`, `size In [a, b]`, `cpu >= 4`. Long lists are cut short.
[[nodiscard]] std::string describe(std::string_view key, const ValueSet& values);

}  // namespace nodesmith
