#include "programs/controller/flags.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iostream>
#include <map>
#include <ranges>
#include <stdexcept>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "document/scalars.hpp"
#include "programs/controller/version.hpp"

namespace nodesmith::program {
namespace {

using FlagsByName = std::map<std::string, const FlagSpec*>;

constexpr std::string_view kSeeHelp = " (see 'nodesmith-controller --help')";

std::string variable_of(std::string name) {
  for (char& c : name) c = c == '-' ? '_' : static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return name;
}

// Go programs also take `-flag`, and `--flag=` for an empty value.
std::vector<std::string> in_usual_form(const std::vector<std::string>& arguments, const FlagsByName& flags) {
  std::vector<std::string> usual;
  for (std::string argument : arguments) {
    if (argument.size() > 2 && argument[0] == '-' &&
        std::isalpha(static_cast<unsigned char>(argument[1])) != 0)
      argument.insert(0, "-");
    if (!argument.ends_with('=') || !flags.contains(argument.substr(0, argument.size() - 1))) {
      usual.push_back(std::move(argument));
      continue;
    }
    argument.pop_back();
    if (flags.at(argument)->value_name.empty())
      throw InputError({}, concat(argument, ": expected true or false after the =", kSeeHelp));
    usual.insert(usual.end(), {argument, ""});
  }
  return usual;
}

[[noreturn]] void refuse_extra(const std::string& argument, const FlagsByName& flags) {
  if (!argument.starts_with('-')) {
    const bool boolean = argument == "true" || argument == "false";
    throw InputError({}, concat("unexpected argument ", in_quotes(argument),
                                boolean ? "; a switch is written --flag=" + argument : "", kSeeHelp));
  }
  const std::string name = argument.substr(0, argument.find('='));
  throw InputError(
      {}, concat("unknown flag ", printable(name), suggestion(name, std::views::keys(flags)), kSeeHelp));
}

// CLI11 would read variables too, but some of its versions drop a bad one without a word.
void settle(const FlagSpec& flag, const CLI::Option& option) {
  std::string source = "--" + flag.name;
  std::string text = option.count() > 0 ? option.results().back() : "";
  if (const char* set = std::getenv(variable_of(flag.name).c_str());
      option.count() == 0 && flag.has_variable && set != nullptr) {
    source = concat("the variable ", variable_of(flag.name));
    text = set;
  }
  text = trimmed(text).empty() ? flag.fallback : std::string(trimmed(text));
  try {
    if (!text.empty()) flag.read(text);
  } catch (const std::invalid_argument& expected) {
    throw InputError({}, concat(source, ": expected ", expected.what(), ", not ", in_quotes(text), kSeeHelp));
  } catch (const InputError& error) {
    throw InputError({}, concat(source, ": ", error.what(), kSeeHelp));
  }
}

}  // namespace

bool read_flags(std::span<const FlagGroup> groups, std::vector<std::string> arguments) {
  CLI::App app("Launches and removes the nodes of a Kubernetes cluster, by its NodePools.",
               "nodesmith-controller");
  app.footer(
      "Each flag but --kubeconfig and --context may be given as a variable, such as LOG_LEVEL. The flag "
      "wins.\n"
      "A switch takes =true or =false.");
  app.get_formatter()->column_width(44);
  app.allow_extras();
  const CLI::Option* wants_version = app.add_flag("--version")->description("Print the version and exit");
  FlagsByName flags;
  for (const FlagGroup& group : groups) {
    for (const FlagSpec& flag : group.flags) {
      const std::string name = "--" + flag.name;
      CLI::Option* option =
          flag.value_name.empty() ? app.add_flag(name) : app.add_option(name)->type_name(flag.value_name);
      option->description(flag.fallback.empty() ? flag.help
                                                : concat(flag.help, " (default: ", flag.fallback, ')'));
      option->group(group.title)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
      flags[name] = &flag;
    }
  }
  arguments = in_usual_form(arguments, flags);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help();
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError({}, concat(printable(error.what(), 200), kSeeHelp));
  }
  if (!app.remaining().empty()) {
    // A provider that this build lacks is why its flags are unknown.
    settle(*flags.at("--provider"), *app.get_option("--provider"));
    refuse_extra(app.remaining().front(), flags);
  }
  if (wants_version->count() > 0) {
    std::cout << "nodesmith-controller " << version() << '\n';
    return false;
  }
  for (const auto& [name, flag] : flags) settle(*flag, *app.get_option(name));
  return true;
}

bool read_boolean(const std::string& text) {
  if (equal_ignoring_case(text, "true") || equal_ignoring_case(text, "t") || text == "1") return true;
  if (equal_ignoring_case(text, "false") || equal_ignoring_case(text, "f") || text == "0") return false;
  throw std::invalid_argument("true or false");
}

std::int64_t read_integer(const std::string& text, std::int64_t least, std::int64_t most) {
  const auto number = parse_integer(text);
  if (!number || *number < least || *number > most)
    throw std::invalid_argument(concat("a whole number from ", least, " to ", most));
  return *number;
}

std::size_t read_word(const std::string& text, std::span<const std::string> words) {
  const auto found = std::ranges::find_if(
      words, [&text](const std::string& word) { return equal_ignoring_case(word, text); });
  if (found == words.end()) throw std::invalid_argument(join(words, " or "));
  return static_cast<std::size_t>(found - words.begin());
}

Reader text_into(std::string& target) {
  return [&target](const std::string& text) { target = text; };
}

Reader boolean_into(bool& target) {
  return [&target](const std::string& text) { target = read_boolean(text); };
}

Reader integer_into(int& target, int least, int most) {
  return [&target, least, most](const std::string& text) {
    target = static_cast<int>(read_integer(text, least, most));
  };
}

Reader number_into(double& target) {
  return [&target](const std::string& text) {
    target = finite_number(text).value_or(-1);
    if (target < 0) throw std::invalid_argument("a number, 0 or more");
  };
}

Reader percentage_into(double& target) {
  return [&target](const std::string& text) {
    target = finite_number(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))).value_or(-1);
    if (target < 0 || target >= 100) throw std::invalid_argument("a percentage from 0 to below 100");
  };
}

Reader duration_into(Duration& target) {
  return [&target](const std::string& text) {
    const auto span = parse_duration(text);
    if (!span || span->count() < 0) throw std::invalid_argument("a duration such as 500ms, 10s or 1m30s");
    target = std::chrono::ceil<Duration>(*span);
  };
}

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(text, ',')) {
    if (!trimmed(part).empty()) parts.emplace_back(trimmed(part));
  }
  return parts;
}

}  // namespace nodesmith::program
