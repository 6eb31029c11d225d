#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "kube/config.hpp"
#include "kube/exec_plugin.hpp"

namespace nodesmith::kube {

// The credentials of a Config, kept fresh: files are read again each minute, and an exec plugin is run again
// before its token expires. The plugin runs beside the clock's thread, and its last credentials serve
// meanwhile if they still can. It must outlive the clock's tasks.
class CredentialSource {
 public:
  // `interactive`: a person is there to answer an exec plugin.
  CredentialSource(Config config, bool interactive, Clock& clock);

  // Runs `task` at once, unless there is a plugin to wait for.
  void when_ready(std::function<void()> task);
  // Within such a task, adds the headers and certificates. Throws InputError if there are none to be had.
  void sign(net::Request& request) const;
  // The server has refused those of a request signed at that time. Returns whether there may be newer ones.
  bool invalidate(Time signed_at);

 private:
  void refresh();
  void read_files();
  void poll_plugin();
  void accept(ExecCredential credential);
  void note_failure(std::string error);

  Config config_;
  bool interactive_;
  Clock& clock_;
  Time refreshed_ = Time::min();
  Time fresh_until_ = Time::min();
  Time usable_until_ = Time::min();
  bool refused_ = false;
  std::string error_;
  std::optional<PluginRun> plugin_;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace nodesmith::kube
