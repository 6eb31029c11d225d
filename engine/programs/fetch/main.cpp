// What the Python package runs to read from a server: `nodesmith-fetch VERB ARGUMENT...`. In a process of its
// own, libcurl and its TLS library neither slow Python's start nor clash with the ones that Python loads.

#include <csignal>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "kube/snapshot.hpp"
#include "net/event_loop.hpp"

#ifndef WITHOUT_AWS
#include "catalog/file/export.hpp"
#include "providers/aws/account/account_catalog.hpp"
#endif

namespace nodesmith {
namespace {

using Arguments = std::vector<std::string>;

// The kubeconfig and the context. Either may be empty.
std::string snapshot(const Arguments& arguments) {
  const kube::Config config =
      kube::load_config({.kubeconfig = arguments.at(0), .context = arguments.at(1), .like_kubectl = true});
  net::EventLoop loop;
  kube::ApiClient client(
      config, {.user_agent = "nodesmith/" NODESMITH_VERSION, .read_only = true, .interactive = true}, loop,
      loop);
  kube::SnapshotResult taken;
  kube::take_snapshot(client, [&](kube::SnapshotResult result) {
    taken = std::move(result);
    loop.quit();
  });
  loop.run();
  if (!taken.error.empty()) throw std::runtime_error(taken.error);
  return std::move(taken.json);
}

#ifdef WITHOUT_AWS
std::string aws_catalog(const Arguments& /*zones*/) { throw std::runtime_error(WITHOUT_AWS); }
#else
// The zones, if any. The answer is a line with a JSON list of warnings, and then an instance-type file.
std::string aws_catalog(const Arguments& zones) {
  net::EventLoop loop;
  Telemetry ignored;
  aws::AwsClient client(aws::process_variables(), loop, loop, ignored);
  aws::Outcome message;
  aws::AccountCatalog fetched;
  aws::fetch_account_catalog(client, loop.now(), zones,
                             [&](const aws::Outcome& error, aws::AccountCatalog result) {
                               message = error;
                               fetched = std::move(result);
                               loop.quit();
                             });
  loop.run();
  if (message) throw std::runtime_error(message->text());
  for (std::string& warning : fetched.warnings) warning = json_string(warning);
  return aws::json_list(fetched.warnings) + '\n' + export_catalog(fetched.catalog);
}
#endif

}  // namespace
}  // namespace nodesmith

// Standard output has the answer or, with status 2, why there is none. Standard error is left to exec
// plugins, which may have to ask the user something.
int main(int argc, char** argv) {
  const std::string verb = argc < 2 ? "" : argv[1];
  std::signal(SIGPIPE, SIG_IGN);
  try {
    if (verb != "snapshot" && verb != "aws-catalog")
      throw std::invalid_argument("this program is run by the nodesmith command");
    const auto run = verb == "snapshot" ? nodesmith::snapshot : nodesmith::aws_catalog;
    return std::fputs(run({argv + 2, argv + argc}).c_str(), stdout) >= 0 && std::fflush(stdout) == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 2;
  }
}
