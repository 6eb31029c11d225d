#include "controller/program/leadership.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <random>
#include <utility>

#include "model/text.hpp"

namespace nodesmith::program {
namespace {

// From the reply to a renewal, which takes 3 s at most, and so within the 15 s for which others wait.
constexpr std::chrono::seconds kLongestSilence(11);

}  // namespace

Leadership::Leadership(const kube::Config& config, kube::ClientOptions client, kube::Election::Terms terms)
    : client_(config, std::move(client), loop_, loop_) {
  terms.on_renewed = [this, on_lost = terms.on_lost] {
    watchdog_.post([this, on_lost] {
      watchdog_.after(kLongestSilence, [this, on_lost, renewal = ++renewals_] {
        if (renewal == renewals_) on_lost("its renewal is stuck");
      });
    });
  };
  loop_.post([this, terms = std::move(terms)] { election_.emplace(terms, client_); });
  election_thread_ = std::thread([this] { loop_.run(); });
  watchdog_thread_ = std::thread([this] { watchdog_.run(); });
}

Leadership::~Leadership() {
  loop_.post([this] {
    loop_.after(std::chrono::seconds(3), [this] { loop_.quit(); });
    election_->resign([this] { loop_.quit(); });
  });
  watchdog_.quit();
  watchdog_thread_.join();
  election_thread_.join();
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
