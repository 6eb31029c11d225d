#include "controller/program/leadership.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <random>
#include <utility>

#include "model/text.hpp"

namespace nodesmith::program {

Leadership::Leadership(const kube::Config& config, kube::ClientOptions client, kube::Election::Terms terms)
    : client_(config, std::move(client), loop_, loop_), thread_([this, terms = std::move(terms)] {
        election_.emplace(terms, client_);
        loop_.run();
      }) {}

Leadership::~Leadership() {
  loop_.post([this] {
    loop_.after(std::chrono::seconds(3), [this] { loop_.quit(); });
    election_->resign([this] { loop_.quit(); });
  });
  thread_.join();
}

std::string unique_identity() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  std::random_device entropy;
  std::string uuid = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";
  for (char& c : uuid) {
    if (c == 'x') c = "0123456789abcdef"[entropy() % 16];
  }
  return concat(host.data(), '_', uuid);
}

}  // namespace nodesmith::program
