#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace nodesmith {

// Where in the user's input something stands. Any part may be unknown.
struct SourceLocation {
  std::string file;
  int line = 0;
  std::string object;  // `Deployment shop/web`.
  std::string field;   // `spec.template.spec.containers[0].resources.requests.cpu`.
};

// `file:line: object: field: text`, without the unknown parts.
[[nodiscard]] std::string describe(const SourceLocation& location, const std::string& text);

// The input cannot be used. what() names the place.
class InputError : public std::runtime_error {
 public:
  InputError(SourceLocation location, const std::string& text)
      : std::runtime_error(describe(location, text)), location_(std::move(location)) {}

  [[nodiscard]] const SourceLocation& location() const { return location_; }
  // The text, without the place.
  [[nodiscard]] std::string complaint() const { return what() + describe(location_, "").size(); }

 private:
  SourceLocation location_;
};

// The caller has asked a read or a solve to stop.
struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

// Something that the user should know about how the input was read.
struct Notice {
  enum class Severity : unsigned char {
    kAssumption,  // A default stood in for something that the input does not say.
    kWarning,     // The answer may mislead.
  };

  Severity kind = Severity::kWarning;
  SourceLocation location;
  std::string text;
};

// A strategy or a policy of the user's own has asked for something that breaks a rule. The text names it.
class IllegalDecision : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace nodesmith
