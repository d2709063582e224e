// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

#include "lab/error.h"

namespace t3lab {

std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("create a socket pair");
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd connect_unix(const std::string& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.size() >= sizeof(address.sun_path)) throw Error("socket path too long: " + path);
  path.copy(address.sun_path, path.size());
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!fd || connect(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0) {
    throw_errno("connect to " + path);
  }
  return fd;
}

Fd open_log(const std::string& path) {
  Fd fd(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
  if (!fd) throw_errno("write " + path);
  return fd;
}

bool write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t written = write(fd, data.data(), data.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) data.remove_prefix(written);
  }
  return true;
}

void LineChannel::send(const std::string& line) {
  const std::string data = line + '\n';
  const ssize_t sent = ::send(fd_.get(), data.data(), data.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent != static_cast<ssize_t>(data.size())) throw Error(peer_ + " takes no commands");
}

std::optional<std::string> LineChannel::receive(const Deadline& deadline) {
  while (received_.find('\n') == std::string::npos) {
    pollfd readable{fd_.get(), POLLIN, 0};
    const int ready = poll(&readable, 1, deadline.remaining_ms());
    if (ready == 0) throw Timeout(deadline.describe() + " waiting for " + peer_);
    if (ready < 0) continue;
    std::array<char, 4096> buffer{};
    const ssize_t size = read(fd_.get(), buffer.data(), buffer.size());
    if (size <= 0) return std::nullopt;
    received_.append(buffer.data(), size);
  }
  const size_t end = received_.find('\n');
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

}  // namespace t3lab
