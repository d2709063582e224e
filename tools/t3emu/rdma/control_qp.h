// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/egress.h"
#include "rdma/rdma_engine.h"

namespace t3emu {

// The queue through which the host writes the TPT and the page lists.
class ControlQp {
 public:
  ControlQp(Environment& env, Egress& egress, RdmaEngine& rdma)
      : env_(env), egress_(egress), rdma_(rdma) {}

  // MODIFY_QP, which starts and stops it.
  void modify(const WorkRequest& request);
  void execute(const WorkRequest& request);

 private:
  bool write_memory(uint64_t address, Bytes data);

  Environment& env_;
  Egress& egress_;
  RdmaEngine& rdma_;
};

}  // namespace t3emu
