// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// DDP segments (RFC 5041) and the RDMAP messages in them (RFC 5040).
#pragma once

#include <cstdint>

#include "harness/bytes.h"

namespace t3verbs::wire {

enum class Opcode : uint8_t {
  kWrite = 0,
  kReadRequest = 1,
  kReadResponse = 2,
  kSend = 3,
  kSendInvalidate = 4,
  kSendSolicited = 5,
  kSendSolicitedInvalidate = 6,
  kTerminate = 7,
  kUndefined = 15,
};

// Layer, error type and error code, as in the first two bytes of a Terminate message.
enum class Cause : uint16_t {
  kLocalCatastrophe = 0x0000,
  kInvalidStag = 0x0100,
  kOutOfBounds = 0x0101,
  kAccessDenied = 0x0102,
  kForeignStag = 0x0103,
  kOffsetWraps = 0x0104,
  kStagNotInvalidated = 0x0109,
  kRdmapVersion = 0x0205,
  kUnexpectedOpcode = 0x0206,
  kCannotInvalidate = 0x0209,
  kDdpCatastrophe = 0x1000,
  kTaggedInvalidStag = 0x1100,
  kTaggedOutOfBounds = 0x1101,
  kTaggedForeignStag = 0x1102,
  kTaggedOffsetWraps = 0x1103,
  kTaggedDdpVersion = 0x1104,
  kInvalidQueue = 0x1201,
  kNoBuffer = 0x1202,
  kInvalidMsn = 0x1203,
  kInvalidMessageOffset = 0x1204,
  kMessageTooLong = 0x1205,
  kUntaggedDdpVersion = 0x1206,
  kMpaCrc = 0x2002,
  kMpaMarker = 0x2003,
  kInsufficientIrd = 0x2006,
  kNoMatchingRtr = 0x2007,
};

struct Segment {
  Opcode opcode = Opcode::kSend;
  bool tagged = false;
  bool last = true;
  uint8_t ddp_version = 1;
  uint8_t rdmap_version = 1;
  // Of the target if tagged; otherwise the one to invalidate.
  uint32_t stag = 0;
  // The tagged offset, or the offset in an untagged message.
  uint64_t offset = 0;
  uint32_t queue = 0;
  uint32_t msn = 0;
  Bytes payload{};
};

struct ReadRequest {
  uint32_t sink_stag = 1;
  uint64_t sink_offset = 1;
  uint32_t length = 0;
  uint32_t source_stag = 1;
  uint64_t source_offset = 1;
};

Bytes encode(const Segment& segment);
Segment decode_segment(ByteView ulpdu);

Segment send_message(uint32_t msn, Bytes payload);
Segment write_message(uint32_t stag, uint64_t offset, Bytes payload);
Segment read_request(uint32_t msn, const ReadRequest& request);
Segment read_response(const ReadRequest& request, Bytes payload);
Segment terminate_message(Cause cause, size_t extra_bytes = 0);

// These throw if the segment is something else.
ReadRequest as_read_request(const Segment& segment, Where where = Where::current());
Cause as_terminate(const Segment& segment, Where where = Where::current());

}  // namespace t3verbs::wire
