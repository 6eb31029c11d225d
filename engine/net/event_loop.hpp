#pragma once

#include <functional>
#include <memory>

#include "base/clock.hpp"
#include "net/http.hpp"

namespace nodesmith::net {

// Real time and real HTTP, on the thread that calls run(). Only post() and quit() may be called by others.
//
// It speaks HTTP/1.1, so a dead connection takes one exchange with it and no more. Exchanges with one server
// share a bounded pool and wait their turn, but for those with `on_data`, which may last. libcurl
// may send a request again if a pooled connection dies before any of the reply has come.
class EventLoop final : public Clock, public Http {
 public:
  EventLoop();
  ~EventLoop() override;  // Drops what is pending, without its callbacks.

  // The wall clock. Delays are measured on a steady one.
  [[nodiscard]] Time now() const override;
  void after(Duration delay, std::function<void()> task) override;
  // A line break in a method or header is an error, and nothing is sent. Loopback is never reached through
  // the environment's proxy. An `Accept-Encoding` header has the reply decoded.
  void send(Request request, std::function<void(Response)> done) override;

  void post(std::function<void()> task);

  // Until quit(), even one that came before. What a callback throws leaves through here. May be run again.
  void run();
  void quit();

 private:
  struct LoopState;
  std::unique_ptr<LoopState> state_;
};

}  // namespace nodesmith::net
