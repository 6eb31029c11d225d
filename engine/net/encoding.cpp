#include "net/encoding.hpp"

#include <openssl/evp.h>

#include <cctype>

#include "base/text.hpp"

namespace nodesmith::net {

std::string percent_encoded(std::string_view text, std::string_view also) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        (byte < 0x80 && std::isalnum(byte) != 0) || c == '-' || c == '.' || c == '_' || c == '~';
    out += plain || also.find(c) != std::string_view::npos ? concat(c)
                                                           : concat('%', kHex[byte / 16], kHex[byte % 16]);
  }
  return out;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](unsigned char c) { return c == '=' || std::isspace(c) != 0; });
  const auto size = static_cast<int>(digits.size() * 3 / 4);
  // OpenSSL takes only whole groups of four digits, and would count any padding as bytes.
  digits.resize((digits.size() + 3) / 4 * 4, 'A');
  std::string bytes(digits.size(), '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(digits.data()),
                      static_cast<int>(digits.size())) < size)
    return std::nullopt;
  return bytes.substr(0, size);
}

}  // namespace nodesmith::net
