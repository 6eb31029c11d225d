#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

namespace nodesmith {

// Takes a table that scripts/make_catalog_data.py wrote apart, from left to right.
class Cells {
 public:
  Cells(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  // Empty for `-`, and past the end.
  std::string_view text() {
    const std::string_view cell = rest_.substr(0, rest_.find(separator_));
    rest_.remove_prefix(std::min(rest_.size(), cell.size() + 1));
    return cell == "-" ? std::string_view() : cell;
  }

  // Whether the next cell starts with this mark, which is then no part of it.
  bool take(char mark) {
    const bool is_there = rest_.starts_with(mark);
    rest_.remove_prefix(is_there ? 1 : 0);
    return is_there;
  }

  template <typename Number>
  std::optional<Number> number() {
    const std::string_view cell = text();
    Number value{};
    const bool read = std::from_chars(cell.data(), cell.data() + cell.size(), value).ec == std::errc();
    return read ? std::optional(value) : std::nullopt;
  }

  int count() { return number<int>().value_or(0); }

 private:
  std::string_view rest_;
  char separator_;
};

// Calls `read` with the cells of each line that is no comment.
void for_each_row(std::string_view table, auto read) {
  for (Cells lines(table, '\n'); !lines.done();) {
    if (Cells cells(lines.text(), ' '); !cells.take('#')) read(cells);
  }
}

}  // namespace nodesmith
