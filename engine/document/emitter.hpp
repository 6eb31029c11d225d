#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nodesmith {

enum class Syntax : std::uint8_t { kJson, kYaml };

// Takes a document piece by piece. It may throw to end the writing.
using Sink = std::function<void(std::string_view)>;

// Writes a document as it is told, in constant memory. The output is ASCII whatever the strings hold, and
// both syntaxes read back as the same values.
class Emitter {
 public:
  Emitter(Syntax syntax, Sink sink) : syntax_(syntax), sink_(std::move(sink)) {}

  void begin_object() { begin(/*is_list=*/false); }
  void begin_list() { begin(/*is_list=*/true); }
  // Of the innermost object or list. The outermost one's end completes the document.
  void end();

  Emitter& key(std::string_view name);
  void text(std::string_view value);
  void integer(std::int64_t value);
  void boolean(bool value);
  // To nine decimals, which hides the noise of adding prices up.
  void decimal(double value);

 private:
  struct Level {
    bool is_list = false;
    bool is_empty = true;
  };

  void begin(bool is_list);
  void start_entry();
  void start_value();
  void start_scalar();
  void start_line(std::size_t depth);
  void quote(std::string_view value);

  Syntax syntax_;
  Sink sink_;
  std::string out_;
  std::vector<Level> levels_;
};

}  // namespace nodesmith
