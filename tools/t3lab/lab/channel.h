// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "lab/deadline.h"
#include "lab/fd.h"

namespace t3lab {

std::pair<Fd, Fd> socket_pair();
Fd connect_unix(const std::string& path);
Fd open_log(const std::string& path);

// False if the descriptor is closed or broken.
bool write_all(int fd, std::string_view data);

// A stream socket that carries lines of text.
class LineChannel {
 public:
  LineChannel() = default;
  LineChannel(Fd fd, std::string peer) : fd_(std::move(fd)), peer_(std::move(peer)) {}

  void send(const std::string& line);

  // Nothing once the peer has closed. Throws Timeout.
  std::optional<std::string> receive(const Deadline& deadline);

 private:
  Fd fd_;
  std::string peer_;
  std::string received_;
};

}  // namespace t3lab
