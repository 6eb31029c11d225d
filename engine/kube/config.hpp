#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "net/http.hpp"

namespace nodesmith::kube {

// A program that prints credentials.
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> arguments;
  std::vector<std::pair<std::string, std::string>> environment;
  std::string install_hint;
  std::string cluster_info;  // JSON, if it asks for it.
  bool may_prompt = true;
  bool must_prompt = false;
};

// How to reach an API server, and as whom. What is named by a file is read again from time to time.
struct Config {
  std::string server;  // Without a closing slash.
  std::string proxy;
  net::Tls tls;
  std::string authority_file;
  std::string certificate_file;
  std::string key_file;
  std::string authorization;  // The header's value.
  std::string token_file;
  std::optional<ExecPlugin> exec;
  net::Headers impersonation;
  std::string own_namespace;  // Known only in a pod.

  // In PEM, and empty if the system's authorities are trusted. Throws InputError.
  [[nodiscard]] std::string authority() const;
};

struct ConfigChoice {
  std::string kubeconfig;
  std::string context;
  std::string service_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";
  bool like_kubectl = false;  // Puts ~/.kube/config before the service account.
};

// From the first of: the chosen file; the files in KUBECONFIG, merged; the pod's service account, unless a
// context is chosen; ~/.kube/config. That is the order of controllers. Throws InputError.
[[nodiscard]] Config load_config(const ConfigChoice& choice);

}  // namespace nodesmith::kube
