// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/card_memory.h"
#include "adapter/egress.h"
#include "adapter/ethernet.h"
#include "offload/offload_engine.h"
#include "rdma/control_qp.h"
#include "rdma/rdma_engine.h"

namespace t3emu {

// Everything that a reset discards, and the registers that lead to it.
class Chip : Pinned {
 public:
  Chip(Environment& env, BadWire& wire, const Macs::Links& link_up);
  ~Chip();

  uint32_t read(uint32_t offset);
  void write(uint32_t offset, uint32_t value);
  void user_doorbell(uint64_t offset, uint32_t value);
  void receive(unsigned port, Bytes frame);

  // Whether the bus and the card's health let it reach host memory.
  void allow_dma(bool allowed);
  void drop_doorbells(uint64_t count) { doorbells_to_drop_ = count; }
  void stall_contexts(bool stalled);

  Interrupts& interrupts() { return interrupts_; }
  Egress& egress() { return egress_; }
  OffloadEngine& offload() { return offload_; }
  RdmaEngine& rdma() { return rdma_; }

 private:
  void update_dma();
  void kernel_doorbell(uint32_t value);
  void ring(uint32_t id);
  void execute(QueueType type, const WorkRequest& request);
  void context_command(uint32_t command);
  bool transfer_context(uint32_t command);
  [[nodiscard]] ContextBits context_words(uint32_t first) const;
  [[nodiscard]] uint32_t read_mib(uint32_t index) const;

  Environment& env_;
  Counters counters_at_reset_;
  Registers registers_;
  Interrupts interrupts_;
  ResponseQueues responses_;
  Egress egress_;
  Macs macs_;
  Ethernet ethernet_;
  CardMemory memory_;
  Completions completions_;
  RdmaEngine rdma_;
  ControlQp control_qp_;
  OffloadEngine offload_;
  bool dma_allowed_ = false;
  uint64_t doorbells_to_drop_ = 0;
  bool contexts_stalled_ = false;
  std::optional<uint32_t> stalled_command_;
};

}  // namespace t3emu
