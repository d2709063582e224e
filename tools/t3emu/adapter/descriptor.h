// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The 128-byte slot of every egress ring, and the work request made of one or more.
#pragma once

#include "base/environment.h"

namespace t3emu {

constexpr size_t descriptor_size = 128;
constexpr size_t most_flits = 15;
using Descriptor = std::array<uint8_t, descriptor_size>;

enum class WrOpcode : uint8_t {
  forward = 0x01,
  ethernet = 0x03,
  close = 0x09,
  abort_request = 0x0b,
  tx_data = 0x0d,
  abort_reply = 0x0f,
  rdma_init = 0x10,
  write = 0x11,
  send = 0x14,
  read = 0x16,
  receive = 0x17,
  bind = 0x18,
  fast_register = 0x19,
  local_invalidate = 0x1a,
  modify_qp = 0x1b,
  bypass = 0x1c,
  management = 0x1d,
};

// Flags of the RDMA requests.
constexpr uint8_t wr_completion = 0x01;
constexpr uint8_t wr_notify = 0x02;
constexpr uint8_t wr_solicited = 0x04;
constexpr uint8_t wr_read_fence = 0x08;
constexpr uint8_t wr_local_fence = 0x10;

class WrHeader {
 public:
  explicit WrHeader(Bytes bytes) : high_(be32(bytes, 0)), low_(be32(bytes, 4)) {}

  [[nodiscard]] WrOpcode opcode() const { return static_cast<WrOpcode>(bits(high_, 31, 24)); }
  [[nodiscard]] bool first() const { return bit(high_, 23); }
  [[nodiscard]] bool last() const { return bit(high_, 22); }
  [[nodiscard]] bool wants_ack() const { return bit(high_, 21); }
  [[nodiscard]] bool gathered() const { return bit(high_, 20); }
  [[nodiscard]] size_t last_flit_bytes() const {
    return bits(high_, 18, 16) == 0 ? flit_size : bits(high_, 18, 16);
  }
  [[nodiscard]] size_t list_flit() const { return bits(high_, 15, 8); }
  [[nodiscard]] uint8_t rdma_flags() const { return static_cast<uint8_t>(bits(high_, 12, 8)); }
  // One whole slot, with none of the bits that only cxgb3's own queues use.
  [[nodiscard]] bool plain_rdma() const {
    return (high_ & 0x00ffe0ffU) == 0x00c00000U && bits(low_, 30, 28) == 0;
  }
  [[nodiscard]] bool generation() const { return bit(low_, 31); }
  [[nodiscard]] uint32_t tid() const { return bits(low_, 27, 8); }
  [[nodiscard]] size_t flits() const { return bits(low_, 7, 0); }
  [[nodiscard]] uint64_t value() const { return uint64_t{high_} << 32 | low_; }

 private:
  uint32_t high_;
  uint32_t low_;
};

// Reads the slot if both of its generation bits match. `ring` names it in a violation.
bool fetch_descriptor(Environment& env, uint64_t address, bool generation, Descriptor& descriptor,
                      std::string_view ring);

// A request from one of cxgb3's queues.
struct WorkRequest {
  struct Fragment {
    uint64_t address;
    uint32_t length;
  };

  [[nodiscard]] WrHeader header() const { return WrHeader(bytes); }
  // The `length` bytes that follow a head of `head_size`, inline or gathered. False if the sizes
  // disagree.
  bool read_payload(Environment& env, size_t head_size, size_t length,
                    std::vector<uint8_t>& payload) const;

  Bytes bytes;  // from the header on, up to the gather list if there is one
  std::vector<Fragment> fragments;
};

}  // namespace t3emu
