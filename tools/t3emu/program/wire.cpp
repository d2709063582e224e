// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "program/wire.h"

#include <stdexcept>

namespace t3emu {
namespace {

constexpr size_t length_size = 4;

}  // namespace

WireAddress WireAddress::parse(std::string_view text) {
  const size_t colon = text.find(':');
  const std::string_view role = text.substr(0, colon);
  if (colon == std::string_view::npos || colon + 1 == text.size() ||
      (role != "listen" && role != "connect"))
    throw std::invalid_argument("--wire takes listen:PATH or connect:PATH, not '" +
                                std::string(text) + "'");
  return {.listens = role == "listen", .path = std::string(text.substr(colon + 1))};
}

Wire::Wire(WireAddress address) : address_(std::move(address)) {
  if (address_.listens) listener_.emplace(address_.path);
  connect();
}

int Wire::descriptor() const {
  if (stream_) return stream_->descriptor();
  return listener_ ? listener_->descriptor() : -1;
}

void Wire::connect() { stream_ = listener_ ? listener_->accept() : try_connect(address_.path); }

void Wire::receive(const std::function<void(Bytes)>& deliver) {
  constexpr size_t longest_frame = 128 * kibibyte;
  if (!stream_) return;
  bool sound = stream_->fill();
  Bytes rest = stream_->input();
  while (sound && rest.size() >= length_size) {
    const size_t length = be32(rest, 0);
    sound = length <= longest_frame;
    if (!sound || rest.size() < length_size + length) break;
    deliver(rest.subspan(length_size, length));
    rest = rest.subspan(length_size + length);
  }
  if (sound)
    stream_->consume(stream_->input().size() - rest.size());
  else
    stream_.reset();
}

bool Wire::send(Bytes head, Bytes tail) {
  if (unwritten() > 16 * mebibyte) return false;
  if (stream_) {
    std::array<uint8_t, length_size> length{};
    put_be32(length, 0, head.size() + tail.size());
    stream_->write(length);
    stream_->write(head);
    stream_->write(tail);
  }
  return true;
}

// After a failure the socket reads as closed, once the frames still in it have been received.
void Wire::flush() {
  if (stream_) stream_->flush();
}

}  // namespace t3emu
