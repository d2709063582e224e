// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "program/socket.h"

#include <functional>
#include <string_view>

namespace t3emu {

struct WireAddress {
  // From "listen:PATH" or "connect:PATH". Throws std::invalid_argument.
  static WireAddress parse(std::string_view text);

  bool listens = false;
  std::string path;
};

// One port's cable: a UNIX stream of frames, each behind its 32-bit big-endian length.
// While the other end is away, frames are lost as on an unplugged cable.
class Wire {
 public:
  explicit Wire(WireAddress address);

  // What to wait on; negative while a listener has to appear, and connect() needs calling again.
  [[nodiscard]] int descriptor() const;
  [[nodiscard]] bool connected() const { return stream_.has_value(); }
  void connect();

  void receive(const std::function<void(Bytes)>& deliver);
  // False if the frame was dropped because the other end has stopped reading.
  bool send(Bytes head, Bytes tail);
  void flush();
  [[nodiscard]] size_t unwritten() const { return stream_ ? stream_->unwritten() : 0; }

 private:
  WireAddress address_;
  std::optional<Listener> listener_;
  std::optional<Stream> stream_;
};

}  // namespace t3emu
