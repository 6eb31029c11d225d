#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace nodesmith::solver {

// A vector of plain values that allocates nothing for the first `Inline` of them. The searches make and copy
// loads and site sets in their innermost loops.
template <typename Value, std::size_t Inline>
class InlineVector {
  static_assert(std::is_trivially_copyable_v<Value>);

 public:
  InlineVector() = default;
  explicit InlineVector(std::size_t size) : size_(static_cast<std::uint32_t>(size)) {
    if (size > Inline) allocate(size_, 0);
  }
  InlineVector(const InlineVector& other) { *this = other; }
  InlineVector(InlineVector&& other) noexcept { *this = std::move(other); }
  ~InlineVector() = default;

  InlineVector& operator=(const InlineVector& other) {
    if (this == &other) return *this;
    if (many_ || other.many_) [[unlikely]] {
      copy_many(other);
    } else {
      few_ = other.few_;
    }
    size_ = other.size_;
    return *this;
  }
  InlineVector& operator=(InlineVector&& other) noexcept {
    if (this == &other) return *this;
    few_ = other.few_;
    many_ = std::move(other.many_);
    data_ = many_ ? many_.get() : few_.data();
    size_ = std::exchange(other.size_, many_ ? Inline : other.size_);
    capacity_ = std::exchange(other.capacity_, Inline);
    other.data_ = other.few_.data();
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Value* begin() { return data_; }
  [[nodiscard]] Value* end() { return data_ + size_; }
  [[nodiscard]] const Value* begin() const { return data_; }
  [[nodiscard]] const Value* end() const { return data_ + size_; }
  Value& operator[](std::size_t at) { return data_[at]; }
  const Value& operator[](std::size_t at) const { return data_[at]; }

  void clear() { size_ = 0; }
  void push_back(Value value) {
    if (size_ == capacity_) allocate(4 * capacity_, size_);
    data_[size_++] = value;
  }

 private:
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector here would double the size of the object.
  using Values = Value[];

  [[gnu::noinline]] void allocate(std::uint32_t capacity, std::size_t kept) {
    auto larger = std::make_unique<Values>(capacity);
    std::copy_n(data_, kept, larger.get());
    many_ = std::move(larger);
    data_ = many_.get();
    capacity_ = capacity;
  }
  [[gnu::noinline]] void copy_many(const InlineVector& other) {
    if (other.size_ > capacity_) allocate(other.size_, 0);
    std::copy_n(other.data_, other.size_, data_);
  }

  std::array<Value, Inline> few_{};
  Value* data_ = few_.data();
  std::unique_ptr<Values> many_;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = Inline;
};

}  // namespace nodesmith::solver
