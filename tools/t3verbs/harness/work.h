// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Work requests as values.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "harness/memory.h"

namespace t3verbs {

using Segments = std::vector<ibv_sge>;

// Signalled unless said otherwise.
struct Work {
  uint64_t id = 0;
  ibv_wr_opcode opcode = IBV_WR_SEND;
  Segments segments{};
  // For a send with invalidate, the key is the one to invalidate.
  Remote remote{};
  unsigned flags = IBV_SEND_SIGNALED;

  [[nodiscard]] Work with(unsigned more_flags) const;
  [[nodiscard]] Work unsignalled() const;
  [[nodiscard]] bool signalled() const { return (flags & IBV_SEND_SIGNALED) != 0; }
  [[nodiscard]] ibv_wc_opcode completion_opcode() const;
};

struct Receive {
  uint64_t id = 0;
  Segments segments{};
};

Work send(uint64_t id, Segments from);
Work rdma_write(uint64_t id, Segments from, Remote to);
Work rdma_read(uint64_t id, ibv_sge into, Remote from);

struct PostResult {
  int error = 0;
  // Position in the chain of the request that bad_wr named, or -1.
  ptrdiff_t refused = -1;
};

PostResult post_chain(ibv_qp* qp, std::vector<Work> chain);
PostResult post_chain(ibv_qp* qp, std::vector<Receive> chain);

}  // namespace t3verbs
