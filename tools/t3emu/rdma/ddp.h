// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The combined DDP and RDMAP header (RFC 5041 and 5040).
#pragma once

#include "rdma/cqe.h"

namespace t3emu {

constexpr size_t read_request_size = 28;

struct DdpHeader {
  static constexpr size_t tagged_size = 14;
  static constexpr size_t untagged_size = 18;

  [[nodiscard]] bool tagged() const {
    return operation == Operation::write || operation == Operation::read_response;
  }
  [[nodiscard]] size_t size() const { return tagged() ? tagged_size : untagged_size; }
  [[nodiscard]] uint32_t queue() const {
    if (operation == Operation::terminate) return 2;
    return operation == Operation::read_request ? 1 : 0;
  }

  void emit(MutableBytes ulpdu) const {
    ulpdu[0] = static_cast<uint8_t>(bit_if(tagged(), 7) | bit_if(last, 6) | 1U);
    ulpdu[1] = static_cast<uint8_t>(1U << 6 | static_cast<unsigned>(operation));
    put_be32(ulpdu, 2, stag);
    if (tagged()) {
      put_be64(ulpdu, 6, offset);
    } else {
      put_be32(ulpdu, 6, queue());
      put_be32(ulpdu, 10, msn);
      put_be32(ulpdu, 14, offset);
    }
  }

  // Fills in as much as it can even when it fails, since the error names the operation.
  Status parse(Bytes ulpdu) {
    if (ulpdu.size() < 2) return Status::bad_pdu_length;
    const bool known = bits(ulpdu[1], 3, 0) <= static_cast<unsigned>(Operation::terminate);
    if (known) operation = static_cast<Operation>(bits(ulpdu[1], 3, 0));
    last = bit(ulpdu[0], 6);
    if (bits(ulpdu[0], 1, 0) != 1) return Status::bad_ddp_version;
    if (bits(ulpdu[1], 7, 6) != 1) return Status::bad_rdmap_version;
    if (!known) return Status::bad_opcode;
    if (bit(ulpdu[0], 7) != tagged()) return Status::bad_tagged_bit;
    if (ulpdu.size() < size()) return Status::bad_pdu_length;
    stag = be32(ulpdu, 2);
    offset = tagged() ? be64(ulpdu, 6) : be32(ulpdu, 14);
    msn = tagged() ? 0 : be32(ulpdu, 10);
    return tagged() || be32(ulpdu, 6) == queue() ? Status::success : Status::bad_queue_number;
  }

  Operation operation = Operation::send;
  bool last = true;
  uint32_t stag = 0;    // the target, or the one to invalidate
  uint64_t offset = 0;  // in the target, or in the message
  uint32_t msn = 0;
};

}  // namespace t3emu
