#include "programs/controller/page_server.hpp"

#include <httplib.h>

#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace nodesmith::program {
namespace {

constexpr std::size_t kThreads = 3;
constexpr std::size_t kMostRequestBytes = 4096;

void configure(httplib::Server& server) {
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // An idle connection would hold one of the threads.
  server.set_keep_alive_max_count(1);
  server.set_keep_alive_timeout(1);
  server.set_read_timeout(1);
  server.set_payload_max_length(kMostRequestBytes);
  // The library's own choice, SO_REUSEPORT, would let two processes share a port unawares.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
}

// The port, or -1.
int bind_to(httplib::Server& server, const std::string& address, int port) {
  if (port == 0) return server.bind_to_any_port(address);
  return server.bind_to_port(address, port) ? port : -1;
}

}  // namespace

struct PageServer::ServerThread {
  httplib::Server server;
  std::thread thread;
};

PageServer::PageServer(const std::string& address, int port, std::string_view port_flag,
                       const std::map<std::string, Page>& pages)
    : server_thread_(std::make_unique<ServerThread>()) {
  httplib::Server& server = server_thread_->server;
  configure(server);
  for (const auto& [path, page] : pages) {
    server.Get(path, [page](const httplib::Request&, httplib::Response& response) {
      Text text = page();
      response.status = text.available ? 200 : 503;
      response.body = std::move(text.body);
      response.set_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    });
  }
  errno = 0;
  port_ = bind_to(server, address.empty() ? "::" : address, port);
  if (port_ < 0 && address.empty()) port_ = bind_to(server, "0.0.0.0", port);
  if (port_ < 0) {
    const bool for_port = errno == EADDRINUSE || errno == EACCES;
    throw InputError(
        {}, concat("cannot listen on ", address, ':', port, ": ",
                   for_port ? concat(std::generic_category().message(errno), "; choose another ", port_flag)
                            : "--bind-address must be an address of this machine"));
  }
  server_thread_->thread = std::thread([&server] { server.listen_after_bind(); });
  // Until then, stop() would do nothing.
  while (!server.is_running()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

PageServer::~PageServer() {
  server_thread_->server.stop();
  server_thread_->thread.join();
}

}  // namespace nodesmith::program
