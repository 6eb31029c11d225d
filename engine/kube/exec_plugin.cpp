#include "kube/exec_plugin.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>
#include <system_error>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "document/scalars.hpp"

namespace nodesmith::kube {
namespace {

// A person may have to log in through a browser.
constexpr Duration kInteractiveTimeout = std::chrono::minutes(10);
constexpr Duration kPluginTimeout = std::chrono::seconds(30);
constexpr std::size_t kMostOutput = std::size_t{1} << 20U;

[[noreturn]] void fail(const ExecPlugin& plugin, const std::string& text) {
  throw InputError({}, concat("the kubeconfig's exec plugin ", in_quotes(plugin.command), ' ', text));
}

std::vector<std::string> environment_of(const ExecPlugin& plugin, bool prompts) {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t sign = text.find('='); sign != std::string_view::npos)
      variables.emplace(text.substr(0, sign), text.substr(sign + 1));
  }
  for (const auto& [name, value] : plugin.environment) variables[name] = value;
  variables["KUBERNETES_EXEC_INFO"] =
      concat(R"({"kind":"ExecCredential","apiVersion":)", json_string(plugin.api_version),
             R"(,"spec":{"interactive":)", prompts ? "true" : "false",
             plugin.cluster_info.empty() ? "" : R"(,"cluster":)" + plugin.cluster_info, "}}");
  std::vector<std::string> lines;
  lines.reserve(variables.size());
  for (const auto& [name, value] : variables) lines.push_back(concat(name, '=', value));
  return lines;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t at = 0; at < strings.size(); ++at) pointers[at] = strings[at].data();
  return pointers;
}

// Returns 0 or an errno.
int spawn(const ExecPlugin& plugin, bool prompts, int output, pid_t& child) {
  std::vector<std::string> words = plugin.arguments;
  words.insert(words.begin(), plugin.command);
  std::vector<std::string> environment = environment_of(plugin, prompts);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (!prompts) posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  // It must not inherit the signals that we block or ignore.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawnp(&child, plugin.command.c_str(), &files, &attributes,
                                 pointers_to(words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

ExecCredential credential_in(const std::string& output, const ExecPlugin& plugin) {
  // The output may hold a secret, so no message repeats it.
  const auto document = parse_object(output);
  if (!document) fail(plugin, "printed no ExecCredential in JSON");
  const Field status = document->root()["status"];
  ExecCredential credential{text_at(status, "token"), text_at(status, "clientCertificateData"),
                            text_at(status, "clientKeyData"),
                            parse_time(text_at(status, "expirationTimestamp"))};
  if (credential.token.empty() && (credential.certificate.empty() || credential.key.empty()))
    fail(plugin, "gave neither a token nor a certificate with its key");
  return credential;
}

}  // namespace

PluginRun::PluginRun(ExecPlugin plugin, bool interactive)
    : plugin_(std::move(plugin)),
      deadline_(std::chrono::steady_clock::now() + (interactive ? kInteractiveTimeout : kPluginTimeout)) {
  const bool prompts = interactive && plugin_.may_prompt && isatty(STDIN_FILENO) == 1;
  if (plugin_.must_prompt && !prompts)
    fail(plugin_, "has interactiveMode Always, and there is no terminal for it");
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    fail(plugin_, "cannot be run: " + std::generic_category().message(errno));
  const int error = spawn(plugin_, prompts, ends[1], child_);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    const std::string_view hint = trimmed(plugin_.install_hint);
    fail(plugin_, concat("cannot be run: ", std::generic_category().message(error), "; ",
                         hint.empty() ? "install it, or mend the kubeconfig" : hint));
  }
  pipe_ = ends[0];
  fcntl(pipe_, F_SETFL, O_NONBLOCK);
}

PluginRun::~PluginRun() {
  close(pipe_);
  if (child_ == 0) return;
  kill(child_, SIGKILL);
  while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void PluginRun::read_output() {
  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = read(pipe_, piece.data(), piece.size())) > 0;) {
    output_.append(piece.data(), static_cast<std::size_t>(count));
    if (output_.size() > kMostOutput) fail(plugin_, "printed more than any credential takes");
  }
}

// Its end is not that of the pipe, which a process that it leaves behind may keep open.
std::optional<ExecCredential> PluginRun::poll() {
  int status = 0;
  if (waitpid(child_, &status, WNOHANG) != 0) child_ = 0;
  read_output();
  if (child_ != 0) {
    if (std::chrono::steady_clock::now() >= deadline_) fail(plugin_, "did not finish in time");
    return std::nullopt;
  }
  if (!WIFEXITED(status)) fail(plugin_, concat("was ended by signal ", WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0)
    fail(plugin_, concat("failed with status ", WEXITSTATUS(status), "; you may have to log in again"));
  return credential_in(output_, plugin_);
}

}  // namespace nodesmith::kube
