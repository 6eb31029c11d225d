#include "kube/config.hpp"

#include <cstdlib>
#include <deque>
#include <filesystem>
#include <tuple>

#include "base/text.hpp"
#include "document/files.hpp"
#include "document/json_text.hpp"
#include "document/parse.hpp"
#include "document/scalars.hpp"
#include "net/encoding.hpp"

namespace nodesmith::kube {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::string text_of(Field field) { return std::string(field.text_or("")); }

// A relative path starts at the file that names it.
std::string path_of(Field field) {
  if (field.text_or("").empty()) return "";
  return fs::absolute(fs::path(field.location().file).parent_path() / field.text());
}

// The data if it is given, and otherwise the name of a file that can be read.
void read_pem(Field owner, const std::string& key, std::string& data, std::string& file) {
  const std::string data_key = key + "-data";
  if (const Field given = owner[data_key]; !given.text_or("").empty()) {
    data = net::from_base64(given.text()).value_or("");
    if (data.find("-----BEGIN") == std::string::npos) given.fail("is not PEM in base64");
    return;
  }
  file = path_of(owner[key]);
  if (!file.empty() && !is_there(file)) owner[key].fail(concat("the file ", file, " does not exist"));
}

// Several kubeconfig files, of which the first to say something wins.
class Kubeconfig {
 public:
  explicit Kubeconfig(const std::vector<std::string>& paths) : name_(join(paths, ":")) {
    for (const std::string& path : paths) {
      for (Document& document : parse_documents(Source::of_text(path, read_file({path}, nullptr))))
        documents_.push_back(std::move(document));
    }
  }

  [[nodiscard]] std::string current_context() const {
    for (const Document& document : documents_) {
      if (std::string name = text_of(document.root()["current-context"]); !name.empty()) return name;
    }
    return "";
  }

  // `kind` is cluster, context or user.
  [[nodiscard]] Field find(std::string_view kind, const std::string& name) const {
    const std::string list = concat(kind, 's');
    std::vector<std::string> names;
    for (const Document& document : documents_) {
      for (const Field entry : document.root()[list].items()) {
        if (names.emplace_back(text_of(entry["name"])) == name) return entry[kind];
      }
    }
    throw InputError({name_}, concat("has no ", kind, ' ', in_quotes(name),
                                     names.empty() ? "" : "; it has " + printable(join(names, ", "), 400)));
  }

 private:
  std::string name_;
  std::deque<Document> documents_;
};

void read_cluster(Field cluster, Config& config) {
  read_pem(cluster, "certificate-authority", config.tls.authority, config.authority_file);
  config.tls.verify = !cluster["insecure-skip-tls-verify"].boolean_or(false);
  config.tls.server_name = text_of(cluster["tls-server-name"]);
  config.proxy = text_of(cluster["proxy-url"]);
  config.server = trimmed(cluster["server"].string());
  while (config.server.ends_with('/')) config.server.pop_back();
  if (config.server.empty()) cluster["server"].fail("is empty");
  if (config.server.find("://") == std::string::npos) config.server.insert(0, "https://");
}

std::string cluster_info(Field cluster, const Config& config) {
  std::string info = concat(R"({"server":)", json_string(config.server));
  for (const auto& [key, value] : {std::pair{"tls-server-name", config.tls.server_name},
                                   {"proxy-url", config.proxy},
                                   {"certificate-authority-data", net::to_base64(config.authority())}}) {
    if (!value.empty()) info += concat(",\"", key, "\":", json_string(value));
  }
  if (!config.tls.verify) info += R"(,"insecure-skip-tls-verify":true)";
  for (const Field extension : cluster["extensions"].items()) {
    if (text_of(extension["name"]) == "client.authentication.k8s.io/exec" && extension["extension"])
      info += R"(,"config":)" + to_json(extension["extension"]);
  }
  return info + '}';
}

ExecPlugin read_exec(Field exec) {
  ExecPlugin plugin{.api_version = exec["apiVersion"].string(),
                    .command = std::string(exec["command"].text()),
                    .install_hint = text_of(exec["installHint"])};
  std::ignore =
      exec["apiVersion"].one_of({"client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"});
  if (plugin.command.find('/') != std::string::npos) plugin.command = path_of(exec["command"]);
  for (const Field argument : exec["args"].items()) plugin.arguments.push_back(text_of(argument));
  for (const Field entry : exec["env"].items())
    plugin.environment.emplace_back(entry["name"].string(), text_of(entry["value"]));
  if (const Field mode = exec["interactiveMode"]; !mode.text_or("").empty()) {
    const std::size_t chosen = mode.one_of({"Never", "IfAvailable", "Always"});
    plugin.may_prompt = chosen >= 1;
    plugin.must_prompt = chosen == 2;
  }
  return plugin;
}

std::string read_authorization(Field user) {
  if (const std::string_view token = trimmed(user["token"].text_or("")); !token.empty())
    return concat("Bearer ", token);
  if (const Field provider = user["auth-provider"]) {
    const std::string token = text_of(provider["config"]["id-token"]);
    if (token.empty()) provider.fail("is not supported; use the provider's exec plugin in its place");
    return "Bearer " + token;
  }
  if (user["username"].text_or("").empty()) return "";
  return "Basic " + net::to_base64(concat(user["username"].text(), ':', user["password"].text_or("")));
}

net::Headers read_impersonation(Field user) {
  net::Headers headers;
  const auto add = [&headers](std::string name, Field value) {
    if (!value.text_or("").empty()) headers.emplace_back(std::move(name), value.text());
  };
  add("Impersonate-User", user["as"]);
  add("Impersonate-Uid", user["as-uid"]);
  for (const Field group : user["as-groups"].items()) add("Impersonate-Group", group);
  for (const Field extra : user["as-user-extra"].entries()) {
    for (const Field value : extra.items())
      add("Impersonate-Extra-" + net::percent_encoded(extra.key()), value);
  }
  return headers;
}

void read_user(Field user, Field cluster, Config& config) {
  read_pem(user, "client-certificate", config.tls.certificate, config.certificate_file);
  read_pem(user, "client-key", config.tls.key, config.key_file);
  config.authorization = read_authorization(user);
  config.token_file = path_of(user["tokenFile"]);
  config.impersonation = read_impersonation(user);
  if (const Field exec = user["exec"]; exec && config.authorization.empty() && config.token_file.empty()) {
    config.exec = read_exec(exec);
    if (exec["provideClusterInfo"].boolean_or(false))
      config.exec->cluster_info = cluster_info(cluster, config);
  }
}

Config from_files(const std::vector<std::string>& paths, const std::string& chosen_context) {
  const Kubeconfig files(paths);
  const std::string name = chosen_context.empty() ? files.current_context() : chosen_context;
  if (name.empty()) throw InputError({join(paths, ":")}, "has no current-context; choose one with --context");
  const Field context = files.find("context", name);
  const Field cluster = files.find("cluster", std::string(context["cluster"].text()));
  Config config;
  read_cluster(cluster, config);
  if (const std::string user = text_of(context["user"]); !user.empty())
    read_user(files.find("user", user), cluster, config);
  return config;
}

Config from_service_account(const fs::path& folder, std::string host) {
  if (host.find(':') != std::string::npos) host = concat('[', host, ']');
  const std::string port = variable("KUBERNETES_SERVICE_PORT");
  if (!is_there(folder / "token")) {
    throw InputError({folder / "token"},
                     "does not exist; set automountServiceAccountToken on the pod, or give --kubeconfig");
  }
  return {.server = concat("https://", host, ':', port.empty() ? "443" : port),
          .authority_file = folder / "ca.crt",
          .token_file = folder / "token"};
}

// As with kubectl, a file in the list need not exist.
std::vector<std::string> listed_files(const std::string& list) {
  std::vector<std::string> paths;
  for (const std::string_view path : split(list, ':')) {
    if (is_there(path)) paths.emplace_back(path);
  }
  if (paths.empty())
    throw InputError({}, concat("KUBECONFIG names no file that exists: ", printable(list, 400)));
  return paths;
}

Config choose(const ConfigChoice& choice) {
  if (!choice.kubeconfig.empty()) return from_files({choice.kubeconfig}, choice.context);
  if (const std::string list = variable("KUBECONFIG"); !list.empty())
    return from_files(listed_files(list), choice.context);
  const std::string usual = variable("HOME") + "/.kube/config";
  std::string host = variable("KUBERNETES_SERVICE_HOST");
  // kubectl too falls back on the service account if the file chooses no cluster.
  const auto file_chooses = [&] {
    return choice.like_kubectl && is_there(usual) && !Kubeconfig({usual}).current_context().empty();
  };
  if (!host.empty() && choice.context.empty() && !file_chooses())
    return from_service_account(choice.service_account_folder, std::move(host));
  if (is_there(usual)) return from_files({usual}, choice.context);
  throw InputError(
      {}, concat("found no cluster: ", usual, " does not exist; set KUBECONFIG or give --kubeconfig"));
}

}  // namespace

std::string Config::authority() const {
  return authority_file.empty() ? tls.authority : read_file({authority_file}, nullptr);
}

Config load_config(const ConfigChoice& choice) {
  Config config = choose(choice);
  if (const std::string file = choice.service_account_folder + "/namespace";
      !variable("KUBERNETES_SERVICE_HOST").empty() && is_there(file))
    config.own_namespace = trimmed(read_file({file}, nullptr));
  return config;
}

}  // namespace nodesmith::kube
