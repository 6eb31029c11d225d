#include "document/json.hpp"

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.hpp"
#include "document/scalars.hpp"

// Our own parser, because nlohmann's events carry no positions, and messages name lines.
namespace nodesmith {
namespace {

using Type = Document::Type;

constexpr std::uint64_t in_each_byte(char c) { return 0x0101010101010101U * static_cast<unsigned char>(c); }

bool is_ordinary(char c) { return c >= ' ' && static_cast<unsigned char>(c) < 0x80 && c != '"' && c != '\\'; }

// The high bit of the lowest byte that is not is_ordinary(), and perhaps of higher ones.
std::uint64_t special_bytes(std::uint64_t word) {
  const auto below = [](std::uint64_t bytes, char bound) { return (bytes - in_each_byte(bound)) & ~bytes; };
  return (word | below(word, ' ') | below(word ^ in_each_byte('"'), 1) |
          below(word ^ in_each_byte('\\'), 1)) &
         in_each_byte('\x80');
}

struct Malformed : std::exception {
  explicit Malformed(std::string_view wanted) : expected(wanted) {}
  std::string_view expected;
};

class JsonParser {
 public:
  JsonParser(std::string_view text, DocumentBuilder& builder) : text_(text), builder_(builder) {}

  std::optional<SyntaxError> run() {
    try {
      for (skip_space(); at_ < text_.size(); skip_space()) value();
      return std::nullopt;
    } catch (const Malformed& error) {
      const bool ended = at_ >= text_.size();
      const std::string found = ended ? "the text ends" : "found " + in_quotes(text_.substr(at_, 1));
      return SyntaxError{line_, concat("not valid JSON: expected ", error.expected, ", but ", found), ended};
    }
  }

 private:
  static constexpr std::size_t kReportEvery = std::size_t{1} << 18U;
  static constexpr bool kByWords = std::endian::native == std::endian::little;

  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  bool take(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  // Skips eight bytes at a time up to the first that `stops` marks, or to just short of the end.
  void skip_words(auto stops) {
    for (std::uint64_t word = 0; kByWords && at_ + sizeof word <= text_.size(); at_ += sizeof word) {
      std::memcpy(&word, text_.data() + at_, sizeof word);
      if (const std::uint64_t marks = stops(word); marks != 0) {
        at_ += static_cast<std::size_t>(std::countr_zero(marks)) / 8;
        return;
      }
    }
  }

  void skip_space() {
    for (char c = peek(); c == ' ' || c == '\n' || c == '\r' || c == '\t'; c = peek()) {
      ++at_;
      if (c != '\n') continue;
      ++line_;
      skip_words([](std::uint64_t word) { return word ^ in_each_byte(' '); });
    }
  }

  std::string_view ordinary_run() {
    const std::size_t start = at_;
    skip_words(special_bytes);
    while (is_ordinary(peek())) ++at_;
    return text_.substr(start, at_ - start);
  }

  // Valid until the next call.
  std::string_view string() {
    constexpr std::string_view kEscapes = "\"\\/bfnrt";
    constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";
    const std::size_t start = at_++;
    const std::string_view run = ordinary_run();
    if (take('"')) return run;
    decoded_ = run;
    while (take('\\')) {
      const std::size_t escape = kEscapes.find(peek());
      if (escape == std::string_view::npos) return unicode_string(start);
      ++at_;
      decoded_ += kEscaped[escape];
      decoded_ += ordinary_run();
    }
    return take('"') ? decoded_ : unicode_string(start);
  }

  std::string_view unicode_string(std::size_t start) {
    for (at_ = start + 1; !take('"'); at_ += peek() == '\\' ? 2 : 1) {
      if (static_cast<unsigned char>(peek()) < ' ') throw Malformed("a closing quote");
    }
    // The library decodes `\u` escapes and checks UTF-8.
    auto decoded =
        nlohmann::json::parse(text_.substr(start, at_ - start), nullptr, /*allow_exceptions=*/false);
    if (!decoded.is_string()) {
      at_ = start;
      throw Malformed("a string in UTF-8 with valid escapes");
    }
    return decoded_ = std::move(decoded.get_ref<std::string&>());
  }

  void digits() {
    const std::size_t start = at_;
    while (peek() >= '0' && peek() <= '9') ++at_;
    if (at_ == start) throw Malformed("a value");
  }

  std::string_view number_or_word() {
    const std::size_t start = at_;
    for (const std::string_view word : {"true", "false", "null"}) {
      if (!text_.substr(start).starts_with(word)) continue;
      at_ += word.size();
      return word;
    }
    take('-');
    if (!take('0')) digits();
    if (take('.')) digits();
    if (take('e') || take('E')) {
      if (!take('+')) take('-');
      digits();
    }
    return text_.substr(start, at_ - start);
  }

  void key() {
    if (peek() != '"') throw Malformed("a key in double quotes");
    builder_.key(string(), line_);
    skip_space();
    if (!take(':')) throw Malformed("a colon");
    skip_space();
  }

  void collection(Type kind) {  // NOLINT(misc-no-recursion): the builder limits nesting.
    const char closer = kind == Type::kMap ? '}' : ']';
    builder_.open(kind, line_);
    ++at_;
    skip_space();
    for (bool more = peek() != closer; more; more = take(',')) {
      skip_space();
      if (kind == Type::kMap) key();
      value();
      skip_space();
    }
    if (!take(closer)) throw Malformed(kind == Type::kMap ? "a comma or }" : "a comma or ]");
    builder_.close();
  }

  void value() {  // NOLINT(misc-no-recursion)
    if (at_ >= next_report_) {
      builder_.reach(at_);
      next_report_ = at_ + kReportEvery;
    }
    const char first = peek();
    if (first == '{' || first == '[') {
      collection(first == '{' ? Type::kMap : Type::kList);
    } else if (builder_.depth() == 0) {
      throw Malformed("an object or an array");
    } else if (first == '"') {
      builder_.scalar(Type::kString, string(), line_);
    } else {
      builder_.scalar(first == 'n' ? Type::kNull : Type::kPlain, number_or_word(), line_);
    }
    builder_.finish_value();
  }

  std::string_view text_;
  DocumentBuilder& builder_;
  std::size_t at_ = 0;
  std::size_t next_report_ = 0;
  std::uint32_t line_ = 1;
  std::string decoded_;
};

}  // namespace

std::optional<SyntaxError> parse_json(std::string_view text, DocumentBuilder& builder) {
  return JsonParser(text, builder).run();
}

}  // namespace nodesmith
