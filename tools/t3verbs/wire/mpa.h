// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// MPA as the raw peer speaks it: start-up frames (RFC 5044, RFC 6581) and FPDU framing.
#pragma once

#include <cstdint>
#include <optional>

#include "harness/bytes.h"

namespace t3verbs::wire {

constexpr size_t kFrameHeaderBytes = 20;
constexpr size_t kFrameFlagsOffset = 16;
constexpr size_t kFrameRevisionOffset = 17;
constexpr size_t kFrameLengthOffset = 18;
constexpr uint8_t kEnhancedFlag = 0x10;
constexpr uint16_t kDepthNotNegotiated = 0x3fff;

// Revision 2's block, at the start of the private data.
struct Enhanced {
  uint16_t ird = 4;
  uint16_t ord = 4;
  bool peer_to_peer = false;
  bool rtr_by_send = false;
  bool rtr_by_write = false;
  bool rtr_by_read = false;
};

struct Frame {
  bool reply = false;
  bool markers = false;
  bool crc = true;
  bool rejected = false;
  uint8_t revision = 2;
  bool enhanced = true;
  Enhanced block{};
  Bytes private_data{};
};

Bytes encode(const Frame& frame);
// Takes a whole frame off the front of `stream`, if one is there.
std::optional<Frame> take_frame(Bytes& stream);

// One direction of a connection in RDMA mode.
class FpduStream {
 public:
  FpduStream() = default;
  FpduStream(bool crc, bool markers) : crc_(crc), markers_(markers) {}

  // `marker_error` is added to every marker's pointer, under a correct CRC.
  Bytes frame(ByteView ulpdu, uint16_t marker_error = 0);
  // Takes a whole FPDU off the front of `stream` and gives its ULPDU. Throws if its CRC,
  // markers or padding are wrong.
  std::optional<Bytes> take(Bytes& stream);

 private:
  [[nodiscard]] bool marker_at(size_t offset) const;

  bool crc_ = false;
  bool markers_ = false;
  size_t position_ = 0;
};

}  // namespace t3verbs::wire
