// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/mpa.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <string_view>

namespace t3verbs::wire {
namespace {

constexpr std::string_view kRequestKey = "MPA ID Req Frame";
constexpr std::string_view kReplyKey = "MPA ID Rep Frame";
constexpr uint8_t kMarkersFlag = 0x80;
constexpr uint8_t kCrcFlag = 0x40;
constexpr uint8_t kRejectedFlag = 0x20;
constexpr size_t kBlockBytes = 4;
constexpr unsigned kFirstControlBit = 0x8000;
constexpr unsigned kSecondControlBit = 0x4000;
constexpr size_t kWord = 4;
constexpr size_t kLengthBytes = 2;
constexpr size_t kMarkerInterval = 512;

unsigned bit_if(bool set, unsigned bit) { return set ? bit : 0; }

Enhanced decode_block(ByteView block) {
  const uint64_t first = read_be(block, 0, 2);
  const uint64_t second = read_be(block, 2, 2);
  return {.ird = static_cast<uint16_t>(first & kDepthNotNegotiated),
          .ord = static_cast<uint16_t>(second & kDepthNotNegotiated),
          .peer_to_peer = (first & kFirstControlBit) != 0,
          .rtr_by_send = (first & kSecondControlBit) != 0,
          .rtr_by_write = (second & kFirstControlBit) != 0,
          .rtr_by_read = (second & kSecondControlBit) != 0};
}

size_t padded(size_t length) { return (length + kWord - 1) / kWord * kWord; }

// The CRC is the one field that travels least significant byte first.
void append_crc(Bytes& fpdu) {
  const uint32_t crc = ~crc32_iscsi(fpdu.data(), static_cast<int>(fpdu.size()), ~0U);
  append_be(fpdu, __builtin_bswap32(crc), kWord);
}

}  // namespace

Bytes encode(const Frame& frame) {
  const std::string_view key = frame.reply ? kReplyKey : kRequestKey;
  Bytes bytes(key.begin(), key.end());
  append_be(bytes,
            bit_if(frame.markers, kMarkersFlag) | bit_if(frame.crc, kCrcFlag) |
                bit_if(frame.rejected, kRejectedFlag) | bit_if(frame.enhanced, kEnhancedFlag),
            1);
  append_be(bytes, frame.revision, 1);
  append_be(bytes, frame.private_data.size() + (frame.enhanced ? kBlockBytes : 0), 2);
  if (frame.enhanced) {
    const Enhanced& block = frame.block;
    append_be(bytes,
              bit_if(block.peer_to_peer, kFirstControlBit) |
                  bit_if(block.rtr_by_send, kSecondControlBit) | block.ird,
              2);
    append_be(bytes,
              bit_if(block.rtr_by_write, kFirstControlBit) |
                  bit_if(block.rtr_by_read, kSecondControlBit) | block.ord,
              2);
  }
  append(bytes, frame.private_data);
  return bytes;
}

std::optional<Frame> take_frame(Bytes& stream) {
  if (stream.size() < kFrameHeaderBytes) return std::nullopt;
  const size_t length = read_be(stream, kFrameLengthOffset, 2);
  if (stream.size() < kFrameHeaderBytes + length) return std::nullopt;

  const ByteView key = ByteView(stream).first(kRequestKey.size());
  const uint8_t flags = stream[kFrameFlagsOffset];
  Frame frame{.reply = std::ranges::equal(key, kReplyKey),
              .markers = (flags & kMarkersFlag) != 0,
              .crc = (flags & kCrcFlag) != 0,
              .rejected = (flags & kRejectedFlag) != 0,
              .revision = stream[kFrameRevisionOffset],
              .enhanced = (flags & kEnhancedFlag) != 0};
  if (!frame.reply && !std::ranges::equal(key, kRequestKey)) fail("an MPA frame has a wrong key");
  if (flags % kEnhancedFlag != 0) fail("an MPA frame has reserved flags set");

  ByteView data = ByteView(stream).subspan(kFrameHeaderBytes, length);
  if (frame.enhanced) {
    frame.block = decode_block(data);
    data = data.subspan(kBlockBytes);
  }
  frame.private_data.assign(data.begin(), data.end());
  stream.erase(stream.begin(), stream.begin() + static_cast<ptrdiff_t>(kFrameHeaderBytes + length));
  return frame;
}

bool FpduStream::marker_at(size_t offset) const {
  return markers_ && (position_ + offset) % kMarkerInterval == 0;
}

Bytes FpduStream::frame(ByteView ulpdu, uint16_t marker_error) {
  Bytes plain;
  append_be(plain, ulpdu.size(), kLengthBytes);
  append(plain, ulpdu);
  plain.resize(padded(plain.size()));

  // Pointers count from the length field, which a marker at the very start precedes.
  const size_t length_field = marker_at(0) ? kWord : 0;
  Bytes fpdu;
  for (size_t at = 0; at <= plain.size(); at += kWord) {
    if (marker_at(fpdu.size())) {
      append_be(fpdu, (at == 0 ? 0 : fpdu.size() - length_field) + marker_error, kWord);
    }
    if (at < plain.size()) append(fpdu, ByteView(plain).subspan(at, kWord));
  }
  if (crc_) {
    append_crc(fpdu);
  } else {
    append_be(fpdu, 0, kWord);
  }
  position_ += fpdu.size();
  return fpdu;
}

std::optional<Bytes> FpduStream::take(Bytes& stream) {
  Bytes plain;
  size_t length = 0;
  size_t at = 0;
  for (; plain.size() < padded(kLengthBytes + length); at += kWord) {
    if (at + kWord > stream.size()) return std::nullopt;
    if (marker_at(at)) continue;
    append(plain, ByteView(stream).subspan(at, kWord));
    length = read_be(plain, 0, kLengthBytes);
  }
  const size_t size = at + (marker_at(at) ? kWord : 0) + kWord;
  if (size > stream.size()) return std::nullopt;

  // Framing the ULPDU again must give the very same bytes.
  const ByteView ulpdu = ByteView(plain).subspan(kLengthBytes, length);
  const size_t compared = crc_ ? size : size - kWord;
  const Bytes expected = frame(ulpdu);
  expect_bytes(ByteView(stream).first(compared), ByteView(expected).first(compared));
  stream.erase(stream.begin(), stream.begin() + static_cast<ptrdiff_t>(size));
  return Bytes(ulpdu.begin(), ulpdu.end());
}

}  // namespace t3verbs::wire
