#include <malloc.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <thread>

#include "programs/controller/program.hpp"

namespace {

using nodesmith::program::Program;

constexpr int kBadInput = 2;
constexpr timespec kLongestStop{.tv_sec = 10};

[[noreturn]] void exit_with(int status, const std::string& error) {
  if (!error.empty()) std::fprintf(stderr, "nodesmith-controller: error: %s\n", error.c_str());
  // Without destructors, which would wait for other threads and free the whole cache.
  std::_Exit(status);
}

// An arena for each thread, and huge pages, would each cost more memory than a small cluster's cache.
void spare_memory() {
  constexpr int kOwnMappingFromBytes = 1 << 20;
  mallopt(M_ARENA_MAX, 2);
  mallopt(M_MMAP_THRESHOLD, kOwnMappingFromBytes);
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

// Before any thread starts, so that all inherit it.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

// A second signal, or a stop that takes too long, ends the process as it is. The Lease then just expires.
void stop_on_signal(const sigset_t& signals, Program& program) {
  int number = 0;
  sigwait(&signals, &number);
  program.stop();
  sigtimedwait(&signals, nullptr, &kLongestStop);
  exit_with(EXIT_FAILURE, "ended before the stop was complete");
}

}  // namespace

int main(int argc, char** argv) {
  spare_memory();
  std::optional<Program> program;
  try {
    auto options = nodesmith::program::read_options({argv + 1, argv + argc});
    if (!options) return EXIT_SUCCESS;
    const sigset_t signals = block_stop_signals();
    program.emplace(std::move(*options));
    std::thread([signals, &program] { stop_on_signal(signals, *program); }).detach();
    const std::string error = program->run();
    exit_with(error.empty() ? EXIT_SUCCESS : EXIT_FAILURE, error);
  } catch (const nodesmith::InputError& error) {
    exit_with(program ? EXIT_FAILURE : kBadInput, error.what());
  } catch (const std::exception& error) {
    exit_with(EXIT_FAILURE, error.what());
  }
}
