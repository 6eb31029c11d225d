#pragma once

#include <curl/curl.h>

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "net/http.hpp"

namespace nodesmith::net {

// One exchange, as libcurl carries it out. libcurl's callbacks only fill buffers, so the caller's own may
// send, throw or take long.
class Transfer {
 public:
  Transfer(Request request, std::function<void(Response)> done);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  // Why the request cannot be sent, or nothing.
  [[nodiscard]] const std::string& defect() const { return defect_; }
  [[nodiscard]] const std::string& server() const { return server_; }  // `host:port`.
  [[nodiscard]] bool is_stream() const { return static_cast<bool>(request_.on_data); }
  [[nodiscard]] Duration timeout() const { return request_.timeout; }

  // Makes the handle, which is this object's.
  [[nodiscard]] CURL* open(Duration time_left);
  // Hands what has come to `on_data`, and returns whether that wants more.
  [[nodiscard]] bool deliver();
  // Each runs `done`.
  void finish(CURLcode result);
  void fail_unsent(std::string error);

 private:
  template <auto Free>
  struct Freeing {
    void operator()(auto* pointer) const { Free(pointer); }
  };
  using List = std::unique_ptr<curl_slist, Freeing<curl_slist_free_all>>;

  static std::size_t take_header(char* data, std::size_t size, std::size_t count, void* self);
  static std::size_t take_body(char* data, std::size_t size, std::size_t count, void* self);
  static void append(List& list, const std::string& line);

  void set(CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); }
  void set_message();
  void set_route();
  void set_tls();
  [[nodiscard]] int status() const;

  Request request_;
  std::function<void(Response)> done_;
  Response response_;
  std::string defect_;
  std::string host_;
  std::string port_;
  std::string server_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURLU, Freeing<curl_url_cleanup>> url_;
  List headers_;
  List connect_to_;
  std::unique_ptr<CURL, Freeing<curl_easy_cleanup>> handle_;
};

}  // namespace nodesmith::net
