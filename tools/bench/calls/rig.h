// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <vector>

struct t3_cqe;

namespace t3bench {

// Throws unless `holds`. It calls no library otherwise, so it may be used while counting.
void require(bool holds, const char* what);

// QPs that share a CQ, and the card's part in completing their work. The objects live until the
// program ends.
class Rig {
 public:
  struct Options {
    int qps = 1;
    uint32_t depth = 0;
    bool single_threaded = false;
  };

  Rig(ibv_context* context, const Options& options);

  // The QPs take turns. A request's id is its number among those of its kind on this rig.
  ibv_qp* next_sender() { return take_turn(sends_.posted); }
  ibv_qp* next_receiver() { return take_turn(receives_.posted); }
  [[nodiscard]] uint64_t last_send_id() const { return sends_.posted - 1; }
  [[nodiscard]] uint64_t last_receive_id() const { return receives_.posted - 1; }
  [[nodiscard]] ibv_cq_ex* cq() const { return cq_; }

  // Writes a CQE for all that was posted.
  void complete();
  // Checks a polled completion against the oldest request.
  void accept(uint64_t id, ibv_wc_status status, ibv_wc_opcode opcode);
  // Completes and polls whatever is left.
  void drain();

 private:
  struct Counts {
    uint64_t posted = 0;
    uint64_t completed = 0;
    uint64_t polled = 0;
  };

  ibv_qp* take_turn(uint64_t& posted) { return qps_[posted++ % qps_.size()]; }
  t3_cqe& write_cqe(uint64_t id, uint32_t kind);

  ibv_cq_ex* cq_ = nullptr;
  t3_cqe* ring_ = nullptr;
  uint32_t ring_entries_ = 0;
  uint32_t written_ = 0;
  std::vector<ibv_qp*> qps_;
  Counts sends_;
  Counts receives_;
};

}  // namespace t3bench
