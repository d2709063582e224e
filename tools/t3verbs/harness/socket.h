// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Addresses, and TCP sockets of the host's own stack.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <utility>

#include "harness/bytes.h"

namespace t3verbs {

class Address {
 public:
  Address() = default;
  // Numeric IPv4 or IPv6; a link-local address takes "%interface".
  explicit Address(const std::string& host, uint16_t port = 0);
  explicit Address(const sockaddr* address);

  [[nodiscard]] Address with_port(uint16_t port) const;
  [[nodiscard]] uint16_t port() const;
  [[nodiscard]] std::string host() const;
  [[nodiscard]] int family() const { return storage_.ss_family; }
  [[nodiscard]] socklen_t size() const;
  [[nodiscard]] const sockaddr* get() const;
  sockaddr* get();

 private:
  sockaddr_storage storage_{};
};

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

// Non-blocking inside; every call that waits has a deadline.
class Socket {
 public:
  enum class State : uint8_t { kOpen, kClosed, kReset };

  Socket() = default;
  explicit Socket(Descriptor fd) : fd_(std::move(fd)) {}
  static Socket tcp();

  void set_option(int level, int name, int value) const;
  // These three give 0 or an errno.
  [[nodiscard]] int try_bind(const Address& address) const;
  [[nodiscard]] int try_listen(const Address& address) const;
  [[nodiscard]] int try_connect(const Address& address) const;
  [[nodiscard]] Socket accept(Where where = Where::current()) const;

  // False if the peer has ended the connection.
  [[nodiscard]] bool try_write(ByteView bytes) const;
  void write(ByteView bytes, Where where = Where::current()) const;
  // Appends what has arrived, without waiting.
  State read_available(Bytes& into) const;

  void send_fin() const;
  void send_reset();

  [[nodiscard]] Address local_address() const;
  [[nodiscard]] Address peer_address() const;
  [[nodiscard]] int fd() const { return fd_.get(); }

 private:
  Descriptor fd_;
};

}  // namespace t3verbs
