#include "document/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <new>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "document/field.hpp"
#include "document/limits.hpp"
#include "document/scalars.hpp"

namespace nodesmith {
namespace {

using Type = Document::Type;
constexpr std::string_view kMergeKey = "<<";

std::string_view view(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

// Owns libyaml's parser and its latest event.
class YamlEvents {
 public:
  explicit YamlEvents(std::string_view text) : text_(text) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  }
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  // Null at an error.
  const yaml_event_t* next() {
    yaml_event_delete(&event_);
    return yaml_parser_parse(&parser_, &event_) != 0 ? &event_ : nullptr;
  }

  [[nodiscard]] std::size_t offset() const { return parser_.offset; }

  // Whether the next events are these.
  bool next_are(std::initializer_list<yaml_event_type_t> types) {
    return std::ranges::all_of(types, [this](yaml_event_type_t type) {
      const yaml_event_t* event = next();
      return event != nullptr && event->type == type;
    });
  }

  [[nodiscard]] bool failed_on_last_line() const {
    return std::cmp_greater_equal(parser_.problem_mark.line, std::ranges::count(text_, '\n'));
  }

  [[nodiscard]] SyntaxError error() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      const auto line = std::ranges::count(text_.substr(0, parser_.problem_offset), '\n') + 1;
      return {static_cast<std::uint32_t>(line),
              concat("not text in UTF-8, or in UTF-16 with a byte-order mark: ", parser_.problem)};
    }
    const std::size_t line = parser_.problem_mark.line + 1;
    const std::size_t context_line = parser_.context_mark.line + 1;
    std::string text = concat("not valid YAML: ", parser_.problem);
    if (parser_.context != nullptr) {
      text += concat(' ', parser_.context, context_line != line ? concat(" from line ", context_line) : "");
    }
    return {static_cast<std::uint32_t>(line), text + hint(line, context_line)};
  }

 private:
  [[nodiscard]] std::string_view line_numbered(std::size_t number) const {
    std::string_view rest = text_;
    for (; number > 1 && !rest.empty(); --number)
      rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    return rest.substr(0, rest.find('\n'));
  }

  [[nodiscard]] std::string hint(std::size_t line, std::size_t context_line) const {
    const std::string_view written = line_numbered(line);
    const std::string both = concat(written, line_numbered(context_line));
    if (both.find("{{") != std::string::npos) {
      return "; {{ is an unfilled placeholder, so render the template first, as with `helm template`";
    }
    if (written.starts_with("```")) return "; remove the Markdown fence";
    if (both.find("\xC2\xA0") != std::string::npos) return "; the line has a non-breaking space";
    const bool tabbed =
        written.substr(0, written.find_first_not_of(" \t")).find('\t') != std::string_view::npos;
    return tabbed ? "; indent with spaces, not tabs" : "";
  }

  std::string_view text_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

// Replaces each `<<` of the map that ends `document` by the entries that it brings and the map lacks.
void merge_keys(Document& document, std::uint32_t map) {
  auto& values = document.values;
  const auto each_child = [&values](std::uint32_t parent, auto&& act) {
    for (std::uint32_t i = parent + 1; i < parent + values[parent].extent; i += values[i].extent) act(i);
  };
  std::vector<Document::Element> merged;
  std::unordered_set<std::string_view> keys;
  std::vector<std::uint32_t> sources;
  const auto keep = [&](std::uint32_t i) {
    merged.insert(merged.end(), values.begin() + i, values.begin() + i + values[i].extent);
  };
  each_child(map, [&](std::uint32_t entry) {
    if (document.view(values[entry].key) != kMergeKey) {
      keys.insert(document.view(values[entry].key));
      keep(entry);
    } else if (values[entry].kind == Type::kList) {
      each_child(entry, [&](std::uint32_t source) { sources.push_back(source); });
    } else {
      sources.push_back(entry);
    }
  });
  for (const std::uint32_t source : sources) {
    if (values[source].kind != Type::kMap) {
      throw InputError({*document.file, static_cast<int>(values[source].line)},
                       "<< takes a map or a list of maps");
    }
    each_child(source, [&](std::uint32_t entry) {
      if (keys.insert(document.view(values[entry].key)).second) keep(entry);
    });
  }
  values.resize(map + 1);
  values.insert(values.end(), merged.begin(), merged.end());
  values[map].extent = static_cast<std::uint32_t>(merged.size() + 1);
}

// kubectl prints a List's keys in alphabetical order, and block-style YAML is valid wherever a line ends. So
// the only sign that a dump was cut short is that it ends in its `items`, and has no `kind`.
class TopLevelKeys {
 public:
  explicit TopLevelKeys(bool block_style = false) : block_style_(block_style) {}

  void key(std::string_view text) {
    last_key_ = text;
    has_kind_ |= equal_ignoring_case(text, "kind");
  }
  void scalar(std::string_view text) {
    // Other tools' files have an apiVersion too, such as Grafana's `1`.
    if (last_key_ == "apiVersion") of_kubernetes_ = text == "v1" || text.find("/v") != std::string_view::npos;
  }
  [[nodiscard]] bool awaits_kind_of_list() const {
    return block_style_ && of_kubernetes_ && !has_kind_ && last_key_ == "items";
  }

 private:
  bool block_style_;
  bool of_kubernetes_ = false;
  bool has_kind_ = false;
  std::string last_key_;
};

class YamlParser {
 public:
  YamlParser(std::string_view text, DocumentBuilder& builder) : events_(text), builder_(builder) {}

  std::optional<SyntaxError> run() {
    constexpr std::size_t kReportEvery = 4096;
    for (std::size_t count = 0;; ++count) {
      if (count % kReportEvery == 0) builder_.reach(events_.offset());
      const yaml_event_t* event = events_.next();
      if (event == nullptr) {
        SyntaxError error = events_.error();
        if (top_level_.awaits_kind_of_list() && events_.failed_on_last_line())
          error.text += "; the list may be cut short";
        return error;
      }
      if (event->type == YAML_STREAM_END_EVENT) return std::nullopt;
      line_ = static_cast<std::uint32_t>(event->start_mark.line + 1);
      if (key_depth_ > 0) {
        within_key(*event);
      } else {
        handle(*event);
      }
    }
  }

 private:
  struct Collection {
    bool is_map = false;
    std::string anchor;
    bool has_key = false;  // And so waits for its value.
    bool merges = false;
    std::string placeholder;
    std::size_t height = 0;  // Of what is below it.
  };
  struct Anchor {
    Document value;
    std::size_t height = 0;
  };

  void handle(const yaml_event_t& event) {
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        return scalar(event);
      case YAML_ALIAS_EVENT:
        return alias(view(event.data.alias.anchor));
      case YAML_MAPPING_START_EVENT:
        if (open_.empty())
          top_level_ = TopLevelKeys(event.data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE);
        return open(Type::kMap, view(event.data.mapping_start.anchor));
      case YAML_SEQUENCE_START_EVENT:
        return open(Type::kList, view(event.data.sequence_start.anchor));
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT:
        return close();
      case YAML_DOCUMENT_END_EVENT:
        anchors_.clear();
        anchored_bytes_ = 0;
        return;
      default:
        return;
    }
  }

  [[nodiscard]] bool wants_key() const {
    return !open_.empty() && open_.back().is_map && !open_.back().has_key;
  }

  void key(std::string_view text) {
    open_.back().has_key = true;
    open_.back().merges |= text == kMergeKey;
    if (open_.size() == 1) top_level_.key(text);
    builder_.key(text, line_);
  }

  static std::string_view text_of(const yaml_event_t& scalar) {
    return {reinterpret_cast<const char*>(scalar.data.scalar.value), scalar.data.scalar.length};
  }

  void scalar(const yaml_event_t& event) {
    last_scalar_line_ = line_;
    const std::string_view text = text_of(event);
    const std::string_view tag = view(event.data.scalar.tag);
    const std::string_view anchor = view(event.data.scalar.anchor);
    if (wants_key()) {
      if (!anchor.empty()) {
        Document value;
        value.values.push_back({.scalar = value.store(text), .line = line_, .kind = Type::kString});
        remember(anchor, value, 0, 0);
      }
      key(text);
      return;
    }
    if (open_.size() == 1) top_level_.scalar(text);
    const bool plain = event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && tag != YAML_STR_TAG;
    const Type unquoted = is_yaml_null(text) ? Type::kNull : Type::kPlain;
    builder_.scalar(plain ? unquoted : Type::kString, text, line_);
    finish(anchor, 0);
  }

  void open(Type kind, std::string_view anchor) {
    if (wants_key()) {
      key_depth_ = 1;
      open_.back().placeholder = "{{";
      return;
    }
    builder_.open(kind, line_);
    open_.push_back({.is_map = kind == Type::kMap, .anchor = std::string(anchor)});
  }

  // Kubernetes has no key that is a map or a list, but an unrendered `{{ x }}` reads as a map with one.
  void within_key(const yaml_event_t& event) {
    std::string& placeholder = open_.back().placeholder;
    if (event.type == YAML_SCALAR_EVENT) {
      if (!text_of(event).empty()) placeholder += concat(' ', printable(text_of(event)));
    } else if (event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT) {
      if (++key_depth_ > limit::kNesting) builder_.fail_nesting(line_);
    } else if (event.type != YAML_ALIAS_EVENT && --key_depth_ == 0) {
      placeholder += " }}";
      key({});
    }
  }

  void close() {
    const Collection closed = std::move(open_.back());
    open_.pop_back();
    if (open_.empty() && std::exchange(top_level_, TopLevelKeys()).awaits_kind_of_list()) fail_as_cut_short();
    builder_.close();
    Document& document = builder_.document();
    if (!closed.placeholder.empty()) {
      document.values.resize(builder_.last() + 1);
      Document::Element& value = document.values.back();
      value = {value.key, document.store(closed.placeholder), 1, value.line, Type::kString};
    } else if (closed.merges) {
      merge_keys(document, builder_.last());
    }
    finish(closed.anchor, closed.height + 1);
  }

  void alias(std::string_view name) {
    const auto found = anchors_.find(name);
    if (found == anchors_.end())
      builder_.fail(line_,
                    concat("the alias *", printable(name), " has no anchor before it in its document"));
    const auto& [value, height] = found->second;
    if (builder_.finished_documents() != pasting_into_) pasted_bytes_ = 0;
    pasting_into_ = builder_.finished_documents();
    charge(value, pasted_bytes_);
    if (wants_key()) {
      if (!value.root().is_scalar()) builder_.fail(line_, "a key must be a single value");
      key(value.root().text());
      return;
    }
    if (open_.size() + height > limit::kNesting) builder_.fail_nesting(line_);
    builder_.paste(value, line_);
    finish({}, height);
  }

  void finish(std::string_view anchor, std::size_t height) {
    if (!anchor.empty()) remember(anchor, builder_.document(), builder_.last(), height);
    if (!open_.empty()) {
      open_.back().has_key = false;
      open_.back().height = std::max(open_.back().height, height);
    }
    try {
      builder_.finish_value();
    } catch (const InputError&) {
      // What the last item of a dump lacks is not worth reporting if the dump was cut there.
      if (top_level_.awaits_kind_of_list() && open_.size() == 2 &&
          events_.next_are({YAML_SEQUENCE_END_EVENT, YAML_MAPPING_END_EVENT}))
        fail_as_cut_short();
      throw;
    }
  }

  [[noreturn]] void fail_as_cut_short() const {
    builder_.fail(last_scalar_line_,
                  "this list is cut short: it ends in its items, before the `kind: List` that kubectl prints "
                  "last. Dump it again or, if it is whole, add that line");
  }

  // A copy, since the item of a List that holds the anchor is gone before a later one uses it.
  void remember(std::string_view name, const Document& document, std::uint32_t index, std::size_t height) {
    Anchor& anchor = anchors_[std::string(name)] = {.height = height};
    anchor.value.append(document, index);
    charge(anchor.value, anchored_bytes_);
  }

  void charge(const Document& value, std::int64_t& account) {
    const auto bytes =
        static_cast<std::int64_t>(value.text.size() + value.values.size() * sizeof(Document::Element));
    const auto read = static_cast<std::int64_t>(events_.offset());
    account += bytes;
    copied_bytes_ += bytes;
    if (anchored_bytes_ + pasted_bytes_ > limit::kAliasBytes + limit::kAliasHeldPerByte * read ||
        copied_bytes_ > limit::kAliasBytes + limit::kAliasCopiedPerByte * read) {
      builder_.fail(line_, concat("aliases expand past the limit of ", limit::kAliasBytes >> 20,
                                  " MiB and a fixed multiple of the file's size"));
    }
  }

  YamlEvents events_;
  DocumentBuilder& builder_;
  std::uint32_t line_ = 0;
  std::uint32_t last_scalar_line_ = 0;
  TopLevelKeys top_level_;
  std::vector<Collection> open_;
  int key_depth_ = 0;  // Within a key that is a map or a list.

  std::map<std::string, Anchor, std::less<>> anchors_;
  std::int64_t anchored_bytes_ = 0;
  std::int64_t pasted_bytes_ = 0;  // Into the document or item that pasting_into_ numbers.
  std::int64_t pasting_into_ = 0;
  std::int64_t copied_bytes_ = 0;
};

}  // namespace

std::optional<SyntaxError> parse_yaml(std::string_view text, DocumentBuilder& builder) {
  if (text.empty()) return std::nullopt;
  return YamlParser(text, builder).run();
}

}  // namespace nodesmith
