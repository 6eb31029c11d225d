#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace nodesmith {

// A list of large values that its copies share, so that a copy costs a pointer for each. A value never
// changes once it is shared, and a reference to it lasts until it is edited or the list is gone.
template <typename Key, typename Value>
class SharedList {
 public:
  using value_type = Value;
  using Pointer = std::shared_ptr<const Value>;

  class Iterator {
   public:
    using value_type = Value;
    using difference_type = std::ptrdiff_t;

    const Value& operator*() const { return **at; }
    Iterator& operator++() {
      ++at;
      return *this;
    }
    Iterator operator++(int) { return {at++}; }
    bool operator==(const Iterator&) const = default;

    const Pointer* at = nullptr;
  };
  using const_iterator = Iterator;

  [[nodiscard]] const Value& operator[](Key at) const { return *values_[at]; }
  [[nodiscard]] const Value& at(Key at) const { return *values_.at(at); }
  [[nodiscard]] const Pointer& pointer_to(Key at) const { return values_[at]; }
  [[nodiscard]] Iterator begin() const { return {values_.data()}; }
  [[nodiscard]] Iterator end() const { return {values_.data() + values_.size()}; }
  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] bool empty() const { return values_.empty(); }
  [[nodiscard]] Key next_index() const { return Key(size()); }
  bool operator==(const SharedList& other) const { return std::ranges::equal(*this, other); }

  void reserve(std::size_t count) { values_.reserve(count); }
  void keep_first(std::size_t count) { values_.resize(std::min(count, size())); }
  void push_back(Value value) { values_.push_back(std::make_shared<const Value>(std::move(value))); }
  void share(Pointer value) { values_.push_back(std::move(value)); }
  // Puts a copy in the value's place, which may be changed until the list is next copied.
  [[nodiscard]] Value& edit(Key at) {
    const auto copy = std::make_shared<Value>(*values_.at(at));
    values_[at] = copy;
    return *copy;
  }

 private:
  std::vector<Pointer> values_;
};

}  // namespace nodesmith
