#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace nodesmith {

// YAML or JSON to read: a file, a folder, or text in memory.
struct Source {
  std::string name;                 // The path, or what messages call the text.
  std::optional<std::string> text;  // The bytes as saved, in UTF-8 or UTF-16.

  [[nodiscard]] static Source of_path(std::string path) { return {std::move(path), std::nullopt}; }
  [[nodiscard]] static Source of_text(std::string name, std::string text) {
    return {std::move(name), std::move(text)};
  }
};

// Lets another thread watch a read and stop it.
struct ReadControl {
  std::atomic<bool> stop = false;  // The read throws Interrupted.
  std::atomic<std::int64_t> bytes_read = 0;
  std::atomic<std::int64_t> bytes_total = 0;  // Grows when a pipe is read, whose size is not known before.
};

}  // namespace nodesmith
