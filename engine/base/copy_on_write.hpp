#pragma once

#include <atomic>
#include <memory>

namespace nodesmith {

// A value whose copies share it until one of them is changed. Threads may treat each copy as its own.
template <typename Value>
class CopyOnWrite {
 public:
  CopyOnWrite() = default;
  CopyOnWrite(const CopyOnWrite& other) : block_(other.block_) {
    if (block_) block_->is_frozen.store(true, std::memory_order_relaxed);
  }
  CopyOnWrite(CopyOnWrite&&) noexcept = default;
  CopyOnWrite& operator=(const CopyOnWrite& other) {
    if (this != &other) *this = CopyOnWrite(other);
    return *this;
  }
  CopyOnWrite& operator=(CopyOnWrite&&) noexcept = default;
  ~CopyOnWrite() = default;

  [[nodiscard]] const Value& read() const { return block_ ? block_->value : kEmpty; }
  // Ends the life of references from read(). Its own must not be used once this has been copied.
  [[nodiscard]] Value& write() {
    if (!block_ || block_->is_frozen.load(std::memory_order_relaxed))
      block_ = std::make_shared<Block>(read());
    return block_->value;
  }

 private:
  struct Block {
    Value value;
    // Once shared, always: a use count of one would not show that another thread has finished reading.
    std::atomic<bool> is_frozen = false;
  };
  static constinit inline const Value kEmpty{};

  std::shared_ptr<Block> block_;
};

}  // namespace nodesmith
