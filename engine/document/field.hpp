#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "base/errors.hpp"
#include "document/document.hpp"
#include "document/notices.hpp"

namespace nodesmith {

// A cursor on a value of a Document, or on a key that is missing. Cheap to copy.
//
// Null counts as missing. A missing field has missing children and no items, so lookups chain. An accessor
// throws InputError, with the file, line, object and path, if the value is of another type or, unless it
// takes a default, missing.
class Field {
 public:
  class Children;

  Field(const Document& document, std::uint32_t index) : document_(&document), index_(index) {}

  explicit operator bool() const { return kind() != Document::Type::kNull; }
  [[nodiscard]] bool is_map() const { return kind() == Document::Type::kMap; }
  [[nodiscard]] bool is_list() const { return kind() == Document::Type::kList; }
  [[nodiscard]] bool is_scalar() const { return *this && !is_map() && !is_list(); }

  [[nodiscard]] bool is_unquoted() const { return kind() == Document::Type::kPlain; }

  // The exact key, or else one that differs in case. Of a repeated key, the last. `key` must outlive the
  // result.
  [[nodiscard]] Field operator[](std::string_view key) const;
  [[nodiscard]] Children items() const;    // Of a list.
  [[nodiscard]] Children entries() const;  // Of a map; each has its key().
  [[nodiscard]] std::string_view key() const;
  // This field, which must not be missing.
  Field required() const;  // NOLINT(modernize-use-nodiscard): also called only to check.

  // Any scalar as it is written: an unquoted 1.10 is "1.10".
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::string_view text_or(std::string_view otherwise) const;
  // The text at a key, or nothing if this is no map or has no single value there. Never throws.
  [[nodiscard]] std::string_view text_at(std::string_view key) const;
  // As text(), for a field that matters: refuses an unfilled placeholder such as `${ZONE}`, and anything
  // but printable ASCII.
  [[nodiscard]] std::string string() const;
  [[nodiscard]] std::string string_or(std::string_view otherwise) const;
  // The position of the text among `words`; the error suggests the closest.
  [[nodiscard]] std::size_t one_of(std::initializer_list<std::string_view> words) const;
  // The value at that position.
  template <typename Value>
  [[nodiscard]] Value choice(std::initializer_list<std::string_view> words,
                             std::initializer_list<Value> values) const {
    assert(words.size() == values.size());
    return values.begin()[one_of(words)];
  }

  // These take a quoted value too. Unquoted ones are read as kubectl reads them: 0x10, 1_000, 010, `yes`.
  [[nodiscard]] std::int64_t integer(std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                                     std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  [[nodiscard]] int int_or(int otherwise, int least = std::numeric_limits<int>::min(),
                           int most = std::numeric_limits<int>::max()) const;
  [[nodiscard]] double number() const;  // Finite.
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] bool boolean_or(bool otherwise) const;

  // Warns of each key of this map that is not among `known`, with the one likely meant, and of repeated keys.
  // A key that differs only in case is read, and is warned of unless `any_case`.
  void check_keys(std::span<const std::string_view> known, Notices& notices, bool any_case = false) const;
  void check_keys(std::initializer_list<std::string_view> known, Notices& notices,
                  bool any_case = false) const {
    check_keys(std::span(known.begin(), known.size()), notices, any_case);
  }

  // For a map that may hold any key: warns only of those that look like a typo for one of `known`.
  void warn_of_typos(std::span<const std::string_view> known, Notices& notices) const;

  // Equal for equal content, whatever the order of keys, the quoting and the layout.
  [[nodiscard]] std::uint64_t digest() const;

  [[nodiscard]] Document copy() const;  // This value, which is not missing, as a document of its own.

  [[nodiscard]] int line() const { return static_cast<int>(value().line); }
  [[nodiscard]] SourceLocation location() const;  // Walks the document: for messages only.
  [[noreturn]] void fail(const std::string& text) const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;

 private:
  [[nodiscard]] const Document::Element& value() const { return document_->values[index_]; }
  [[nodiscard]] Document::Type kind() const {
    return missing_.empty() ? value().kind : Document::Type::kNull;
  }
  [[nodiscard]] Children children() const;

  const Document* document_;
  std::uint32_t index_;       // Of the value or, if that is missing, of its nearest ancestor.
  std::string_view missing_;  // The key that the ancestor lacks.
};

class Field::Children {
 public:
  class Iterator {
   public:
    Iterator(const Document& document, std::uint32_t index) : document_(&document), index_(index) {}
    Field operator*() const { return {*document_, index_}; }
    Iterator& operator++() {
      index_ += document_->values[index_].extent;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Document* document_;
    std::uint32_t index_;
  };

  Children(Iterator first, Iterator last) : first_(first), last_(last) {}
  [[nodiscard]] Iterator begin() const { return first_; }
  [[nodiscard]] Iterator end() const { return last_; }
  [[nodiscard]] bool empty() const { return first_ == last_; }
  [[nodiscard]] std::size_t size() const;  // Counts them.

 private:
  Iterator first_;
  Iterator last_;
};

inline Field Document::root() const { return {*this, 0}; }

}  // namespace nodesmith
