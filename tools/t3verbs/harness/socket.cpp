// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/socket.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "harness/wait.h"

namespace t3verbs {

Address::Address(const std::string& host, uint16_t port) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    throw Failure("'" + host + "' is not a numeric IP address");
  }
  std::memcpy(&storage_, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
}

Address::Address(const sockaddr* address) {
  storage_.ss_family = address->sa_family;
  std::memcpy(&storage_, address, size());
}

// The port has the same place in both address families.
Address Address::with_port(uint16_t port) const {
  Address changed = *this;
  reinterpret_cast<sockaddr_in*>(&changed.storage_)->sin_port = htons(port);
  return changed;
}

uint16_t Address::port() const {
  return ntohs(reinterpret_cast<const sockaddr_in*>(&storage_)->sin_port);
}

std::string Address::host() const {
  std::array<char, NI_MAXHOST> text{};
  if (getnameinfo(get(), size(), text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) != 0) {
    return "(no address)";
  }
  return text.data();
}

socklen_t Address::size() const {
  return family() == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
}

const sockaddr* Address::get() const { return reinterpret_cast<const sockaddr*>(&storage_); }

sockaddr* Address::get() { return reinterpret_cast<sockaddr*>(&storage_); }

Descriptor::~Descriptor() {
  if (fd_ >= 0) {
    close(fd_);
  }
}

Socket Socket::tcp() {
  Socket made(Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));
  checked(made.fd() < 0 ? nullptr : &made, "socket");
  made.set_option(IPPROTO_TCP, TCP_NODELAY, 1);
  made.set_option(SOL_SOCKET, SO_REUSEADDR, 1);
  return made;
}

void Socket::set_option(int level, int name, int value) const {
  check(setsockopt(fd(), level, name, &value, sizeof value), "setsockopt");
}

int Socket::try_bind(const Address& address) const {
  return error_of(bind(fd(), address.get(), address.size()));
}

int Socket::try_listen(const Address& address) const {
  const int error = try_bind(address);
  return error != 0 ? error : error_of(listen(fd(), SOMAXCONN));
}

int Socket::try_connect(const Address& address) const {
  int error = error_of(connect(fd(), address.get(), address.size()));
  if (error != EINPROGRESS) {
    return error;
  }
  wait_ready(fd(), POLLOUT, "a TCP connection to " + address.host());
  socklen_t size = sizeof error;
  check(getsockopt(fd(), SOL_SOCKET, SO_ERROR, &error, &size), "getsockopt");
  return error;
}

Socket Socket::accept(Where where) const {
  wait_ready(fd(), POLLIN, "an incoming TCP connection", where);
  Socket accepted(Descriptor(accept4(fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)));
  checked(accepted.fd() < 0 ? nullptr : &accepted, "accept", where);
  return accepted;
}

bool Socket::try_write(ByteView bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes = bytes.subspan(static_cast<size_t>(sent));
    } else if (errno == EAGAIN) {
      wait_ready(fd(), POLLOUT, "room in a TCP socket");
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void Socket::write(ByteView bytes, Where where) const {
  if (!try_write(bytes)) {
    check(-1, "writing to a TCP socket", where);
  }
}

Socket::State Socket::read_available(Bytes& into) const {
  std::array<uint8_t, 4 * kKiB> chunk{};
  for (;;) {
    const ssize_t got = recv(fd(), chunk.data(), chunk.size(), 0);
    if (got <= 0) {
      if (got == 0) {
        return State::kClosed;
      }
      return errno == EAGAIN || errno == EINTR ? State::kOpen : State::kReset;
    }
    append(into, ByteView(chunk).first(static_cast<size_t>(got)));
    if (static_cast<size_t>(got) < chunk.size()) {
      return State::kOpen;
    }
  }
}

void Socket::send_fin() const {
  // Fails only if the peer has reset the connection, which the next read reports.
  shutdown(fd(), SHUT_WR);
}

void Socket::send_reset() {
  const linger at_once{1, 0};
  check(setsockopt(fd(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once), "SO_LINGER");
  fd_ = Descriptor();
}

Address Socket::local_address() const {
  Address address;
  socklen_t size = sizeof(sockaddr_storage);
  check(getsockname(fd(), address.get(), &size), "getsockname");
  return address;
}

Address Socket::peer_address() const {
  Address address;
  socklen_t size = sizeof(sockaddr_storage);
  check(getpeername(fd(), address.get(), &size), "getpeername");
  return address;
}

}  // namespace t3verbs
