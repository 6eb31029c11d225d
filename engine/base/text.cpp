#include "base/text.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <numeric>
#include <utility>
#include <vector>

namespace nodesmith {
namespace {

bool same_letter(char a, char b) { return lower_case(a) == lower_case(b); }

// Insertions, deletions, replacements and swaps of neighbours. Case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = previous[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

// A bit for each letter and digit that the word has, in either case.
std::uint64_t letters_of(std::string_view word) {
  std::uint64_t letters = 0;
  for (const char letter : word)
    letters |= std::uint64_t{1} << ((letter >= 'a' ? letter - ('a' - 'A') : letter) & 63);
  return letters;
}

}  // namespace

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::string> likely_meant(std::string_view word, std::span<const std::string> known) {
  if (std::ranges::find(known, word) != known.end()) return std::nullopt;
  std::size_t too_far = std::min<std::size_t>(1 + (word.size() + 3) / 6, 4);
  std::optional<std::string> best;
  const std::uint64_t letters = letters_of(word);
  for (const std::string& candidate : known) {
    if (std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size()) >= too_far)
      continue;
    // Each letter that only one of them has takes an edit.
    const std::uint64_t theirs = letters_of(candidate);
    if (std::cmp_greater_equal(std::max(std::popcount(letters & ~theirs), std::popcount(theirs & ~letters)),
                               too_far))
      continue;
    if (const std::size_t distance = edit_distance(word, candidate); distance < too_far) {
      too_far = distance;
      best = candidate;
    }
  }
  return best;
}

std::string list_some(std::span<const std::string> names, std::size_t most) {
  if (names.size() <= most + 1) return join(names, ", ");
  return concat(join(names.first(most), ", "), " and ", names.size() - most, " more");
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, same_letter);
}

std::string lower_case(std::string_view text) {
  std::string out(text);
  for (char& letter : out) letter = lower_case(letter);
  return out;
}

}  // namespace nodesmith
