#include "model/cel/syntax.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/text.hpp"

namespace nodesmith::cel {
namespace {

using Form = SyntaxTree::Form;

constexpr std::size_t kMostBytes = std::size_t{10} * 1024;  // The API server's limit.
constexpr int kMostNesting = 30;
constexpr int kMostHeight = 200;

// The binary operators, from those that bind least.
constexpr std::array<std::array<std::string_view, 7>, 5> kOperators{
    {{"||"}, {"&&"}, {"==", "!=", "<=", ">=", "<", ">", "in"}, {"+", "-"}, {"*", "/", "%"}}};
constexpr std::array<std::string_view, 5> kComprehensions{"all", "exists", "exists_one", "filter", "map"};

bool is_decimal(char c) { return c >= '0' && c <= '9'; }
bool is_in_word(char c) {
  return is_decimal(c) || c == '_' || (lower_case(c) >= 'a' && lower_case(c) <= 'z');
}

[[noreturn]] void unsupported(std::string_view what) {
  throw Rejection(concat("uses ", what, ", which is not supported"), /*invalid=*/false);
}

SyntaxTree node_of(Form form, std::string_view name, std::vector<SyntaxTree> operands) {
  SyntaxTree tree{.form = form, .name = std::string(name), .operands = std::move(operands)};
  for (const SyntaxTree& operand : tree.operands) tree.height = std::max(tree.height, operand.height + 1);
  if (tree.height > kMostHeight) unsupported(concat("a chain of more than ", kMostHeight, " operations"));
  return tree;
}

std::vector<SyntaxTree> operands_of(auto... trees) {
  std::vector<SyntaxTree> operands;
  (operands.push_back(std::move(trees)), ...);
  return operands;
}

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : text_(text) {}

  SyntaxTree whole() {
    SyntaxTree tree = conditional();
    if (peek() != '\0' || at_ < text_.size()) fail("an operator");
    return tree;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw Rejection(concat("syntax error at character ", at_ + 1, ": expected ", expected), /*invalid=*/true);
  }

  [[nodiscard]] char char_at(std::size_t at) const { return at < text_.size() ? text_[at] : '\0'; }

  // The next character that is neither space nor comment.
  char peek() {
    while (true) {
      at_ = std::min(text_.find_first_not_of(" \t\r\n\f", at_), text_.size());
      if (!text_.substr(at_).starts_with("//")) return char_at(at_);
      at_ = std::min(text_.find('\n', at_), text_.size());
    }
  }

  bool accept(std::string_view token) {
    peek();
    if (token.empty() || !text_.substr(at_).starts_with(token)) return false;
    if (is_in_word(token.back()) && is_in_word(char_at(at_ + token.size()))) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(concat('`', token, '`'));
  }

  std::string word() {
    if (peek() == '`') unsupported("a quoted name");
    if (!is_in_word(peek()) || is_decimal(peek())) fail("a name or a value");
    const std::size_t start = at_;
    while (is_in_word(char_at(at_))) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  SyntaxTree conditional() {
    if (++nesting_ > kMostNesting) unsupported(concat("more than ", kMostNesting, " levels of nesting"));
    SyntaxTree tree = binary(0);
    if (accept("?")) {
      SyntaxTree chosen = binary(0);
      expect(":");
      tree =
          node_of(Form::kConditional, "?:", operands_of(std::move(tree), std::move(chosen), conditional()));
    }
    --nesting_;
    return tree;
  }

  SyntaxTree binary(std::size_t level) {
    if (level == kOperators.size()) return unary();
    SyntaxTree tree = binary(level + 1);
    while (true) {
      const auto& tokens = kOperators.at(level);
      const auto* token = std::ranges::find_if(tokens, [&](std::string_view each) { return accept(each); });
      if (token == tokens.end()) return tree;
      const Form form = *token == "||" ? Form::kOr : (*token == "&&" ? Form::kAnd : Form::kCall);
      tree = node_of(form, *token, operands_of(std::move(tree), binary(level + 1)));
    }
  }

  SyntaxTree unary() {
    const std::string_view sign = peek() == '!' ? "!" : "-";
    int signs = 0;
    while ((peek() != '-' || !is_decimal(char_at(at_ + 1))) && accept(sign)) ++signs;
    SyntaxTree tree = member();
    return signs % 2 == 0 ? tree : node_of(Form::kCall, sign, operands_of(std::move(tree)));
  }

  SyntaxTree member() {
    SyntaxTree tree = primary();
    while (peek() == '.' || peek() == '[') {
      const bool is_index = text_[at_++] == '[';
      const bool is_optional = accept("?");
      if (is_index) {
        tree = node_of(Form::kIndex, "[]", operands_of(std::move(tree), conditional()));
        expect("]");
      } else if (const std::string name = word(); !is_optional && accept("(")) {
        tree = method(std::move(tree), name);
      } else {
        tree = node_of(Form::kField, name, operands_of(std::move(tree)));
      }
      tree.is_optional = is_optional;
    }
    return tree;
  }

  // The rest of a list, after its opening bracket.
  std::vector<SyntaxTree> items(std::string_view closing) {
    std::vector<SyntaxTree> trees;
    while (!accept(closing)) {
      if (peek() == '?') unsupported("an optional element");
      trees.push_back(conditional());
      if (closing == "}") {
        expect(":");
        trees.push_back(conditional());
      }
      if (accept(closing)) break;
      if (!accept(",")) fail(concat("`,` or `", closing, '`'));
      if (closing == ")" && peek() == ')') fail("an argument");
    }
    return trees;
  }

  SyntaxTree method(SyntaxTree target, const std::string& name) {
    std::vector<SyntaxTree> arguments = items(")");
    const bool binds = name == "bind" && target.form == Form::kVariable && target.name == "cel";
    if (!binds && std::ranges::count(kComprehensions, name) == 0) {
      arguments.insert(arguments.begin(), std::move(target));
      return node_of(Form::kCall, "." + name, std::move(arguments));
    }
    if (arguments.size() != (binds ? 3 : 2))
      unsupported(concat(name, " with ", arguments.size(), " arguments"));
    if (arguments[0].form != Form::kVariable) fail(concat("a name as the first argument of ", name));
    SyntaxTree tree =
        node_of(binds ? Form::kBind : Form::kComprehension, name,
                operands_of(std::move(binds ? arguments[1] : target), std::move(arguments.back())));
    tree.variable = arguments[0].name;
    return tree;
  }

  SyntaxTree primary() {
    if (accept("(")) {
      SyntaxTree tree = conditional();
      expect(")");
      return tree;
    }
    if (accept("[")) return node_of(Form::kList, "list", items("]"));
    if (accept("{")) return node_of(Form::kMap, "map", items("}"));
    const char next = peek();
    if (is_decimal(next) || ((next == '-' || next == '.') && is_decimal(char_at(at_ + 1)))) return number();
    if (next == '"' || next == '\'') return string(/*is_raw=*/false);
    if (next == '.') unsupported("a name that starts with a dot");
    const std::string name = word();
    if (char_at(at_) == '"' || char_at(at_) == '\'') {
      if (lower_case(name) == "r") return string(/*is_raw=*/true);
      if (lower_case(name) == "b" || lower_case(name) == "br") unsupported("bytes");
    }
    if (name == "true" || name == "false") return {.literal = Value{name == "true"}};
    if (name == "null") return {};
    if (peek() == '{') unsupported("a message");
    return accept("(") ? function(name) : node_of(Form::kVariable, name, {});
  }

  SyntaxTree function(const std::string& name) {
    std::vector<SyntaxTree> arguments = items(")");
    if (name != "has") return node_of(Form::kCall, name, std::move(arguments));
    if (arguments.size() != 1 || arguments[0].form != Form::kField || arguments[0].is_optional)
      fail("a field, as in has(a.b)");
    arguments[0].form = Form::kHas;
    return std::move(arguments[0]);
  }

  SyntaxTree number() {
    const char* first = text_.data() + at_;
    const char* last = text_.data() + text_.size();
    const bool is_hex = text_.substr(at_).starts_with("0x");
    std::int64_t integer = 0;
    const auto [end, error] = std::from_chars(first + (is_hex ? 2 : 0), last, integer, is_hex ? 16 : 10);
    const auto after = static_cast<std::size_t>(end - text_.data());
    const char follows = lower_case(char_at(after));
    if (follows == 'u' || follows == 'x') unsupported("an unsigned or a negative hexadecimal number");
    if (is_hex || (follows != 'e' && (follows != '.' || !is_decimal(char_at(after + 1))))) {
      if (error != std::errc()) fail("an integer of 64 bits");
      at_ = after;
      return {.literal = Value{integer}};
    }
    double real = 0;
    const auto parsed = std::from_chars(first, last, real);
    if (parsed.ec != std::errc()) unsupported("a number beyond the range of a double");
    at_ = static_cast<std::size_t>(parsed.ptr - text_.data());
    return {.literal = Value{real}};
  }

  SyntaxTree string(bool is_raw) {
    std::string quote(3, text_[at_]);
    if (!text_.substr(at_).starts_with(quote)) quote.resize(1);
    std::string value;
    for (at_ += quote.size(); !text_.substr(at_).starts_with(quote); ++at_) {
      if (at_ == text_.size() || (text_[at_] == '\n' && quote.size() == 1)) fail(concat("a closing ", quote));
      value += text_[at_] == '\\' && !is_raw ? escaped(char_at(++at_)) : text_[at_];
    }
    at_ += quote.size();
    return {.literal = Value{std::move(value)}};
  }

  [[nodiscard]] char escaped(char letter) const {
    constexpr std::string_view kLetters = "abfnrtv\\'\"`?";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"`?";
    if (const auto at = kLetters.find(letter); at != std::string_view::npos) return kMeanings[at];
    if (is_decimal(letter) || lower_case(letter) == 'x' || lower_case(letter) == 'u')
      unsupported("a character by its number");
    fail(R"(an escape such as \n or \\)");
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace

SyntaxTree parse(std::string_view text) {
  if (text.size() > kMostBytes)
    throw Rejection(concat("is longer than ", kMostBytes, " bytes"), /*invalid=*/true);
  return ExpressionParser(text).whole();
}

}  // namespace nodesmith::cel
