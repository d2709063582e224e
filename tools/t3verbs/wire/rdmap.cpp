// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/rdmap.h"

#include <string>
#include <utility>

namespace t3verbs::wire {
namespace {

constexpr unsigned kTaggedFlag = 0x80;
constexpr unsigned kLastFlag = 0x40;
constexpr unsigned kDdpVersionMask = 0x03;
constexpr unsigned kRdmapVersionShift = 6;
constexpr unsigned kOpcodeMask = 0x0f;
constexpr ptrdiff_t kTaggedHeaderBytes = 14;
constexpr ptrdiff_t kUntaggedHeaderBytes = 18;
constexpr uint32_t kReadQueue = 1;
constexpr uint32_t kTerminateQueue = 2;

uint32_t word_at(ByteView bytes, size_t offset) {
  return static_cast<uint32_t>(read_be(bytes, offset, 4));
}

void expect_untagged(const Segment& segment, Opcode opcode, uint32_t queue, Where where) {
  if (segment.opcode != opcode || segment.tagged || segment.queue != queue || !segment.last) {
    fail("expected RDMAP opcode " + std::to_string(static_cast<int>(opcode)) + ", got " +
             std::to_string(static_cast<int>(segment.opcode)) + " on queue " +
             std::to_string(segment.queue),
         where);
  }
}

}  // namespace

Bytes encode(const Segment& segment) {
  Bytes bytes;
  append_be(
      bytes,
      (segment.tagged ? kTaggedFlag : 0) | (segment.last ? kLastFlag : 0) | segment.ddp_version, 1);
  append_be(bytes,
            (unsigned{segment.rdmap_version} << kRdmapVersionShift) |
                static_cast<unsigned>(segment.opcode),
            1);
  append_be(bytes, segment.stag, 4);
  if (segment.tagged) {
    append_be(bytes, segment.offset, 8);
  } else {
    append_be(bytes, segment.queue, 4);
    append_be(bytes, segment.msn, 4);
    append_be(bytes, segment.offset, 4);
  }
  append(bytes, segment.payload);
  return bytes;
}

Segment decode_segment(ByteView ulpdu) {
  const uint64_t ddp = read_be(ulpdu, 0, 1);
  const uint64_t rdmap = read_be(ulpdu, 1, 1);
  Segment segment{.opcode = static_cast<Opcode>(rdmap & kOpcodeMask),
                  .tagged = (ddp & kTaggedFlag) != 0,
                  .last = (ddp & kLastFlag) != 0,
                  .ddp_version = static_cast<uint8_t>(ddp & kDdpVersionMask),
                  .rdmap_version = static_cast<uint8_t>(rdmap >> kRdmapVersionShift),
                  .stag = word_at(ulpdu, 2)};
  if (segment.tagged) {
    segment.offset = read_be(ulpdu, 6, 8);
  } else {
    segment.queue = word_at(ulpdu, 6);
    segment.msn = word_at(ulpdu, 10);
    segment.offset = word_at(ulpdu, 14);
  }
  segment.payload.assign(
      ulpdu.begin() + (segment.tagged ? kTaggedHeaderBytes : kUntaggedHeaderBytes), ulpdu.end());
  return segment;
}

Segment send_message(uint32_t msn, Bytes payload) {
  return {.msn = msn, .payload = std::move(payload)};
}

Segment write_message(uint32_t stag, uint64_t offset, Bytes payload) {
  return {.opcode = Opcode::kWrite,
          .tagged = true,
          .stag = stag,
          .offset = offset,
          .payload = std::move(payload)};
}

Segment read_request(uint32_t msn, const ReadRequest& request) {
  Segment segment{.opcode = Opcode::kReadRequest, .queue = kReadQueue, .msn = msn};
  append_be(segment.payload, request.sink_stag, 4);
  append_be(segment.payload, request.sink_offset, 8);
  append_be(segment.payload, request.length, 4);
  append_be(segment.payload, request.source_stag, 4);
  append_be(segment.payload, request.source_offset, 8);
  return segment;
}

Segment read_response(const ReadRequest& request, Bytes payload) {
  Segment segment = write_message(request.sink_stag, request.sink_offset, std::move(payload));
  segment.opcode = Opcode::kReadResponse;
  return segment;
}

Segment terminate_message(Cause cause, size_t extra_bytes) {
  Segment segment{.opcode = Opcode::kTerminate, .queue = kTerminateQueue, .msn = 1};
  append_be(segment.payload, static_cast<uint16_t>(cause), 2);
  append_be(segment.payload, 0, 2);
  append(segment.payload, pattern(0, extra_bytes));
  return segment;
}

ReadRequest as_read_request(const Segment& segment, Where where) {
  expect_untagged(segment, Opcode::kReadRequest, kReadQueue, where);
  const Bytes& body = segment.payload;
  return {word_at(body, 0), read_be(body, 4, 8), word_at(body, 12), word_at(body, 16),
          read_be(body, 20, 8)};
}

Cause as_terminate(const Segment& segment, Where where) {
  expect_untagged(segment, Opcode::kTerminate, kTerminateQueue, where);
  return static_cast<Cause>(read_be(segment.payload, 0, 2));
}

}  // namespace t3verbs::wire
