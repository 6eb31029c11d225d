#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/index.hpp"
#include "base/shared_list.hpp"
#include "base/sorted_map.hpp"

// A compact form of values, the same on every machine: integers of variable length, and each text and each
// shared object once. A type of ours takes part through an overload of `transfer(archive, value)`.
//
// From format 2 on, a struct starts with its number of members, and those that it lacks keep their defaults.
// So a member that is added at the end of a struct needs no new format. Format 1 has no such numbers.
namespace nodesmith::serialize {

template <typename Value>
concept Whole = std::integral<Value> || std::is_enum_v<Value>;

class Writer {
 public:
  static constexpr bool kReads = false;

  explicit Writer(int format) : format_(format) {}

  void operator()(const auto&... values) { (write(values), ...); }
  void members(std::size_t in_format_1, const auto&... values) {
    const std::size_t stored = format_ == 1 ? in_format_1 : sizeof...(values);
    if (format_ > 1) write(stored);
    std::size_t at = 0;
    ((at++ < stored ? write(values) : void()), ...);
  }
  [[nodiscard]] std::string bytes() && { return std::move(bytes_); }

 private:
  template <Whole Value>
  void write(const Value& value) {
    // One is added so that kNone and -1 are as short as 0.
    std::uint64_t rest = static_cast<std::uint64_t>(value) + 1;
    if constexpr (std::same_as<Value, std::uint32_t>) rest = static_cast<std::uint32_t>(rest);
    for (; rest >= 0x80; rest >>= 7) bytes_ += static_cast<char>(rest | 0x80);
    bytes_ += static_cast<char>(rest);
  }
  void write(double value) { write(std::bit_cast<std::uint64_t>(value)); }

  void write(const std::string& text) {
    const auto known = texts_.find(text);
    if (known != texts_.end()) return write(known->second);
    (*this)(texts_.size(), text.size());
    bytes_ += text;
    texts_.emplace(text, texts_.size());
  }

  template <typename Value>
  void write(const std::shared_ptr<const Value>& shared) {
    const auto [at, is_new] = shared_.try_emplace(shared.get(), shared_.size());
    write(at->second);
    if (is_new) write(*shared);
  }

  template <typename Value>
  void write(const std::optional<Value>& value) {
    write(value.has_value());
    if (value) write(*value);
  }

  template <typename First, typename Second>
  void write(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <typename Value>
    requires(!Whole<Value>)
  void write(const Value& value) {
    if constexpr (requires { typename Value::value_type; }) {
      write(value.size());
      for (const auto& item : value) write(item);
    } else {
      transfer(*this, const_cast<Value&>(value));  // One overload serves both ways. It only reads for us.
    }
  }

  int format_;
  std::string bytes_;
  std::unordered_map<std::string, std::size_t> texts_;
  std::unordered_map<const void*, std::size_t> shared_{{nullptr, 0}};
};

// Throws std::invalid_argument if the bytes run out or point nowhere. It does not check what they mean.
class Reader {
 public:
  static constexpr bool kReads = true;

  Reader(std::string_view bytes, int format) : format_(format), bytes_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }
  void members(std::size_t in_format_1, auto&... values) {
    const std::size_t stored = format_ == 1 ? in_format_1 : next<std::size_t>();
    if (stored > sizeof...(values)) throw std::invalid_argument("the data was stored by a newer nodesmith");
    std::size_t at = 0;
    ((at++ < stored ? read(values) : void()), ...);
  }

  template <typename Value>
  [[nodiscard]] Value next() {
    Value value{};
    read(value);
    return value;
  }

  // A number of things to come, each of a byte or more.
  [[nodiscard]] std::size_t count() {
    const auto count = next<std::size_t>();
    require(count <= bytes_.size());
    return count;
  }

  void finish() const { require(bytes_.empty()); }

  static void require(bool holds) {
    if (!holds) throw std::invalid_argument("the stored data is damaged");
  }

 private:
  template <Whole Value>
  void read(Value& value) {
    std::uint64_t sum = 0;
    for (int shift = 0;; shift += 7) {
      require(!bytes_.empty() && shift < 64);
      const auto byte = static_cast<unsigned char>(bytes_.front());
      bytes_.remove_prefix(1);
      sum |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    value = static_cast<Value>(sum - 1);
  }
  void read(double& value) { value = std::bit_cast<double>(next<std::uint64_t>()); }

  void read(std::string& text) {
    const auto position = next<std::size_t>();
    require(position <= texts_.size());
    if (position == texts_.size()) {
      const std::size_t size = count();
      texts_.push_back(bytes_.substr(0, size));
      bytes_.remove_prefix(size);
    }
    text = texts_[position];
  }

  template <typename Value>
  void read(std::shared_ptr<const Value>& shared) {
    const auto position = next<std::size_t>();
    require(position <= shared_.size());
    if (position == shared_.size()) {
      const auto made = std::make_shared<Value>();
      shared_.push_back(made);
      read(*made);
    }
    shared = std::static_pointer_cast<const Value>(shared_[position]);
  }

  template <typename Value>
  void read(std::optional<Value>& value) {
    value.reset();
    if (next<bool>()) read(value.emplace());
  }

  template <typename First, typename Second>
  void read(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <typename Value>
  void read(std::vector<Value>& items) {
    items.resize(count());
    for (Value& item : items) read(item);
  }

  template <typename Value>
  void read(std::set<Value>& items) {
    for (std::size_t left = count(); left > 0; --left) items.insert(items.end(), next<Value>());
  }

  template <typename Key, typename Value, typename Less>
  void read(std::map<Key, Value, Less>& map) {
    for (std::size_t left = count(); left > 0; --left) read(map.try_emplace(map.end(), next<Key>())->second);
  }

  template <typename Value>
  void read(SortedMap<Value>& map) {
    const std::size_t size = count();
    map.reserve(size);
    for (std::size_t left = size; left > 0; --left) read(map[next<std::string>()]);
  }

  template <typename Key, typename Value>
  void read(SharedList<Key, Value>& items) {
    for (std::size_t left = count(); left > 0; --left) items.push_back(next<Value>());
  }

  template <typename Key, typename Value>
  void read(IndexedVector<Key, Value>& items) {
    read(static_cast<std::vector<Value>&>(items));
  }
  template <typename Value>
    requires(!Whole<Value>)
  void read(Value& value) {
    transfer(*this, value);
  }

  int format_;
  std::string_view bytes_;
  std::vector<std::string_view> texts_;
  std::vector<std::shared_ptr<const void>> shared_{nullptr};
};

}  // namespace nodesmith::serialize

// Stores each member of a struct, in order. A member that is added to the struct and not here does not
// compile. Add members at the end, and leave the number that format 1 had as it is: any other change needs a
// new kFormatVersion.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define NODESMITH_STORE(Type, in_format_1, ...) \
  void transfer(auto& archive, Type& whole) {   \
    auto& [__VA_ARGS__] = whole;                \
    archive.members(in_format_1, __VA_ARGS__);  \
  }
// NOLINTEND(bugprone-macro-parentheses)
