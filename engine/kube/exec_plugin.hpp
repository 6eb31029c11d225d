#pragma once

#include <optional>
#include <string>

#include "kube/config.hpp"

namespace nodesmith::kube {

struct ExecCredential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<Time> expires;
};

// Blocks until the plugin ends. It shares our standard error and, if `attended` and there is a terminal, our
// standard input. Throws InputError.
[[nodiscard]] ExecCredential run_plugin(const ExecPlugin& plugin, bool attended);

}  // namespace nodesmith::kube
