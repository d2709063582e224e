// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "rdma/protection.h"

namespace t3emu {

// A QP's receives, kept in its range of the RQT. They name page list entries, not STags, so they
// outlive a deregistration.
class ReceiveQueue {
 public:
  static constexpr size_t entry_size = 64;

  ReceiveQueue(Environment& env, CardMemory& memory, Protection& protection, const RdmaInit& qp)
      : env_(env),
        memory_(memory),
        protection_(protection),
        qp_(qp),
        base_(memory.rqt().base + qp.rqt_offset) {}

  [[nodiscard]] bool empty() const { return posted_ == completed_; }
  // Fails only for what has to be reported at once.
  Status post(const RingRequest& request);
  // Into the oldest receive.
  Status place(uint64_t offset, Bytes data);
  void complete() { ++completed_; }

 private:
  Status translate(const RingRequest& request, size_t index, Place& place);
  void compare_with_tpt(const Segment& segment, const Place& place);
  [[nodiscard]] uint64_t address_of(uint32_t count) const {
    return base_ + ((count % qp_.rqt_entries) * entry_size);
  }

  Environment& env_;
  CardMemory& memory_;
  Protection& protection_;
  const RdmaInit& qp_;
  uint64_t base_;
  uint32_t posted_ = 0;
  uint32_t completed_ = 0;
};

}  // namespace t3emu
