// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "rdma/completions.h"
#include "rdma/protection.h"

#include <set>

namespace t3emu {

class QueuePair;

// What the QPs share, and which of them is bound to which id and RQT range.
class RdmaEngine {
 public:
  RdmaEngine(Environment& env, CardMemory& memory, Completions& completions)
      : env_(env), memory_(memory), completions_(completions), protection_(env, memory) {}

  Environment& env() { return env_; }
  CardMemory& memory() { return memory_; }
  Completions& completions() { return completions_; }
  Protection& protection() { return protection_; }

  // Replaces any earlier binding of the id.
  void bind(QueuePair& qp);
  void unbind(QueuePair& qp);
  void ring(uint32_t qpid);
  void lose_doorbell(uint32_t qpid);
  void resume();
  void write_tpt_entry(uint32_t index, const TptEntry& entry);

  void spoil_crc_after(uint64_t good) { good_crcs_left_ = good; }
  // Asked once for each FPDU that has a CRC.
  bool spoils_crc();

 private:
  void claim_rqt(QueuePair& qp);

  Environment& env_;
  CardMemory& memory_;
  Completions& completions_;
  Protection protection_;
  std::unordered_map<uint32_t, QueuePair*> by_id_;
  std::map<uint64_t, QueuePair*> by_rqt_end_;
  std::set<std::pair<uint32_t, uint32_t>> privileged_;  // PDID and QPID
  std::optional<uint64_t> good_crcs_left_;
};

}  // namespace t3emu
