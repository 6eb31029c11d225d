#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace nodesmith::program {

// Serves plain text by GET, from threads of its own, so that it answers while the main one plans.
class PageServer {
 public:
  struct Text {
    std::string body;
    bool available = true;  // False is a 503.
  };
  using Page = std::function<Text()>;

  // An empty address is every interface, and port 0 any free one. Throws InputError, which names `port_flag`.
  PageServer(const std::string& address, int port, std::string_view port_flag,
             const std::map<std::string, Page>& pages);
  ~PageServer();

  [[nodiscard]] int port() const { return port_; }

 private:
  struct ServerThread;

  std::unique_ptr<ServerThread> server_thread_;
  int port_ = 0;
};

}  // namespace nodesmith::program
