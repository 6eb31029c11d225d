#include "document/field.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "base/text.hpp"
#include "document/scalars.hpp"

namespace nodesmith {
namespace {

using Type = Document::Type;

std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t x = (a ^ (a >> 31U)) * 0x9e3779b97f4a7c15U + b;
  return (x ^ (x >> 29U)) * 0xbf58476d1ce4e5b9U;
}

void append_key(std::string& path, std::string_view key) {
  if (!path.empty()) path += '.';
  path += printable(key);
}

}  // namespace

std::size_t Field::Children::size() const {
  std::size_t count = 0;
  for (Iterator at = first_; at != last_; ++at) ++count;
  return count;
}

Field::Children Field::children() const {
  return {{*document_, index_ + 1}, {*document_, index_ + (*this ? value().extent : 1)}};
}

Field::Children Field::items() const {
  if (*this && !is_list()) fail_expecting("a list");
  return children();
}

Field::Children Field::entries() const {
  if (*this && !is_map()) fail_expecting("a map");
  return children();
}

// The readers call this more than anything else, so it walks the values itself.
Field Field::operator[](std::string_view key) const {
  if (!missing_.empty()) return *this;
  if (*this && !is_map()) fail_expecting("a map");
  const std::vector<Document::Element>& values = document_->values;
  Field found = *this;
  found.missing_ = key;
  bool exact = false;
  for (std::uint32_t at = index_ + 1, end = index_ + value().extent; at < end; at += values[at].extent) {
    if (values[at].key.size != key.size()) continue;
    const std::string_view written = document_->view(values[at].key);
    if (!key.empty() && lower_case(written.front()) != lower_case(key.front())) continue;
    if (written == key) {
      found = {*document_, at};
      exact = true;
    } else if (!exact && equal_ignoring_case(written, key)) {
      found = {*document_, at};
    }
  }
  return found;
}

std::string_view Field::key() const { return missing_.empty() ? document_->view(value().key) : missing_; }

Field Field::required() const {
  if (*this) return *this;
  if (!missing_.empty()) {
    const std::vector<std::string> wanted{std::string(missing_)};
    for (const Field entry : Field(*document_, index_).children()) {
      if (likely_meant(entry.key(), wanted))
        fail(concat("is missing; is ", in_quotes(entry.key()), " a typo for it?"));
    }
  }
  fail("is missing");
}

std::string_view Field::text() const {
  if (!is_scalar()) fail_expecting("a single value");
  return document_->view(value().scalar);
}

std::string_view Field::text_or(std::string_view otherwise) const { return *this ? text() : otherwise; }

std::string_view Field::text_at(std::string_view key) const {
  if (!is_map()) return {};
  const Field found = (*this)[key];
  return found.is_scalar() ? found.text() : std::string_view();
}

std::string Field::string() const {
  const std::string_view written = text();
  if (is_placeholder(written) || std::ranges::any_of(written, [](char c) { return c < ' ' || c > '~'; })) {
    fail_expecting("printable ASCII text");
  }
  return std::string(written);
}

std::string Field::string_or(std::string_view otherwise) const {
  return *this ? string() : std::string(otherwise);
}

std::size_t Field::one_of(std::initializer_list<std::string_view> words) const {
  const std::string_view written = text();
  const auto* at = std::ranges::find(words, written);
  if (at != words.end()) return static_cast<std::size_t>(at - words.begin());
  const std::vector<std::string> known(words.begin(), words.end());
  fail(concat(in_quotes(string()), " is not one of ", join(known, ", "), suggestion(written, words)));
}

std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  if (!is_scalar()) fail_expecting("a whole number");
  auto whole = kind() == Type::kPlain ? yaml_integer(text()) : parse_integer(text());
  if (!whole) {
    const auto real = finite_number(text());
    if (!real || *real != std::floor(*real)) fail_expecting("a whole number");
    if (std::abs(*real) >= 0x1p63) fail(concat(printable(text()), " is out of range"));
    whole = static_cast<std::int64_t>(*real);
  }
  if (*whole < least) fail(concat("must be at least ", least, ", not ", *whole));
  if (*whole > most) fail(concat("must be at most ", most, ", not ", *whole));
  return *whole;
}

int Field::int_or(int otherwise, int least, int most) const {
  return *this ? static_cast<int>(integer(least, most)) : otherwise;
}

double Field::number() const {
  if (!is_scalar()) fail_expecting("a number");
  if (const auto whole = kind() == Type::kPlain ? yaml_integer(text()) : std::nullopt) {
    return static_cast<double>(*whole);
  }
  const auto real = finite_number(text());
  if (!real) fail_expecting("a number");
  return *real;
}

bool Field::boolean() const {
  const auto truth = is_scalar() ? yaml_boolean(text()) : std::nullopt;
  if (!truth) fail_expecting("true or false");
  return *truth;
}

bool Field::boolean_or(bool otherwise) const { return *this ? boolean() : otherwise; }

void Field::check_keys(std::span<const std::string_view> known, Notices& notices, bool any_case) const {
  std::uint64_t seen = 0;  // A bit for each of the first 64 known keys.
  for (const Field entry : entries()) {
    const std::string_view key = entry.key();
    auto at = std::ranges::find(known, key);
    if (at == known.end()) {
      at = std::ranges::find_if(known,
                                [key](std::string_view word) { return equal_ignoring_case(word, key); });
      if (at == known.end()) {
        notices.warn("unknown fields", entry.location(), "unknown field, ignored" + suggestion(key, known));
        continue;
      }
      if (!any_case) {
        notices.warn("unknown fields", entry.location(),
                     concat("read as ", *at, ", the only spelling that Kubernetes takes"));
      }
    }
    const auto position = static_cast<std::size_t>(at - known.begin());
    const std::uint64_t bit = position < 64 ? std::uint64_t{1} << position : 0;
    if ((seen & bit) != 0)
      notices.warn("repeated fields", entry.location(), "is given twice; the last one counts");
    seen |= bit;
  }
}

void Field::warn_of_typos(std::span<const std::string_view> known, Notices& notices) const {
  for (const Field entry : entries()) {
    const auto is_read = [&](std::string_view key) { return equal_ignoring_case(key, entry.key()); };
    if (std::ranges::any_of(known, is_read)) continue;
    if (const std::string hint = suggestion(entry.key(), known); !hint.empty()) {
      notices.warn("misspelt fields", entry.location(), concat("this field is ignored", hint));
    }
  }
}

std::uint64_t Field::digest() const {  // NOLINT(misc-no-recursion): nesting is limited.
  constexpr std::hash<std::string_view> kHash;
  if (is_scalar()) return kHash(text());
  std::uint64_t all = 0;
  for (const Field child : children()) {
    const std::uint64_t part = child.digest();
    if (is_list()) {
      all = mix(all + 1, part);
    } else if (part != 0) {  // Null, {} and [] say as little as a missing key.
      all += mix(kHash(child.key()), part);
    }
  }
  return all;
}

Document Field::copy() const {
  Document own{.file = document_->file, .object = document_->object};
  own.append(*document_, index_);
  return own;
}

SourceLocation Field::location() const {
  if (auto written = document_->locate ? document_->locate(index_) : std::nullopt) {
    if (!missing_.empty()) append_key(written->field, missing_);
    return *written;
  }
  std::string path;
  for (Field at(*document_, 0); at.index_ != index_;) {
    const bool in_list = at.is_list();
    std::size_t position = 0;
    for (const Field child : at.children()) {
      at = child;
      if (index_ < child.index_ + child.value().extent) break;
      ++position;
    }
    if (in_list) {
      path += concat('[', position, ']');
    } else {
      append_key(path, at.key());
    }
  }
  if (!missing_.empty()) append_key(path, missing_);
  return {document_->file ? *document_->file : "", line(), document_->object, path};
}

void Field::fail(const std::string& text) const { throw InputError(location(), text); }

void Field::fail_expecting(std::string_view expected) const {
  required();
  if (!is_scalar()) fail(concat("expected ", expected, ", not ", is_map() ? "a map" : "a list"));
  const std::string_view written = document_->view(value().scalar);
  if (is_placeholder(written)) {
    fail(concat(in_quotes(written), " is an unfilled placeholder; fill it in, or render the template first"));
  }
  fail(concat("expected ", expected, ", not ", in_quotes(written)));
}

}  // namespace nodesmith
