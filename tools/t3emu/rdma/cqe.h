// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "base/bytes.h"

namespace t3emu {

// 0 to 7 are the RDMAP opcodes.
enum class Operation : uint8_t {
  write,
  read_request,
  read_response,
  send,
  send_invalidate,
  send_solicited,
  send_solicited_invalidate,
  terminate,
  rdma_init,
  bind,
  fast_register,
  local_invalidate,
  modify_qp,
  bypass,
};

constexpr bool is_send(Operation op) {
  return op >= Operation::send && op <= Operation::send_solicited_invalidate;
}
constexpr bool invalidates(Operation op) {
  return op == Operation::send_invalidate || op == Operation::send_solicited_invalidate;
}
constexpr bool is_solicited(Operation op) {
  return op == Operation::send_solicited || op == Operation::send_solicited_invalidate;
}

enum class Status : uint8_t {
  success = 0x00,
  bad_stag = 0x01,
  wrong_pd = 0x02,
  wrong_qp = 0x03,
  access_denied = 0x04,
  wrap = 0x05,
  out_of_bounds = 0x06,
  windows_bound = 0x08,
  pbl_out_of_range = 0x0b,
  bad_crc = 0x10,
  bad_marker = 0x11,
  bad_pdu_length = 0x12,
  no_receive = 0x13,
  bad_ddp_version = 0x14,
  bad_rdmap_version = 0x15,
  bad_opcode = 0x16,
  bad_queue_number = 0x17,
  bad_msn = 0x18,
  bad_tagged_bit = 0x19,
  bad_message_offset = 0x1a,
  ird_exceeded = 0x1d,
  rqt_out_of_range = 0x1e,
  internal_error = 0x1f,
};

enum class Side : uint8_t { receive, transmit };

using CqeBytes = std::array<uint8_t, 16>;

struct Cqe {
  [[nodiscard]] CqeBytes encode(bool generation, bool out_of_order) const {
    CqeBytes bytes{};
    put_be32(bytes, 0,
             bit_if(out_of_order, 31) | qpid << 12 | bit_if(generation, 10) |
                 static_cast<uint32_t>(status) << 5 | bit_if(side == Side::transmit, 4) |
                 static_cast<uint32_t>(operation));
    put_be32(bytes, 4, length);
    put_be64(bytes, 8, detail);
    return bytes;
  }

  uint32_t qpid = 0;
  Side side = Side::receive;
  Operation operation = Operation::write;
  Status status = Status::success;
  uint32_t length = 0;
  uint64_t detail = 0;  // the request's cookie, or STag and MSN
};

}  // namespace t3emu
