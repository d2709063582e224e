// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/control_qp.h"

#include <bit>

namespace t3emu {
namespace {

constexpr uint32_t control_cq = 0;

// Apart from its ring, the context must be the one that is known to work.
bool is_control_context(Context context) {
  constexpr ContextBits known = ContextBits{0x88008400} << 96 | 0x10;
  const bool has_ring = std::has_single_bit(context[egress_context::ring.size]);
  context.set(egress_context::ring.page, 0);
  context.set(egress_context::ring.size, 0);
  return has_ring && context.value() == known;
}

}  // namespace

void ControlQp::modify(const WorkRequest& request) {
  constexpr size_t size = 56;
  constexpr uint32_t write_egress_context = 0x08;
  constexpr uint64_t start = 0x0300000000fff703;
  constexpr uint64_t stop = 0x0000000000fff703;
  const Bytes bytes = request.bytes;
  if (bytes.size() != size || be32(bytes, 16) != write_egress_context) {
    env_.violate(Violation::bad_modify_qp,
                 "the request has {} bytes, or an action other than writing a context",
                 bytes.size());
    return;
  }
  const uint64_t command = be64(bytes, 32);
  const ContextBits context = ContextBits{be64(bytes, 40)} << 64 | be64(bytes, 48);
  if (command == start ? !is_control_context(Context(context)) : command != stop || context != 0) {
    env_.violate(Violation::bad_modify_qp, "command {:#x} with context {:016x}{:016x}", command,
                 be64(bytes, 40), be64(bytes, 48));
    return;
  }
  egress_.write_context(control_qp_id, context, ~ContextBits{0});
  // The host waits for no answer, so its first doorbell may already have been rung.
  egress_.ring(control_qp_id);
  if ((request.header().rdma_flags() & wr_completion) != 0)
    rdma_.completions().notify(control_cq, {.qpid = first_control_queue_id,
                                            .side = Side::transmit,
                                            .operation = Operation::modify_qp,
                                            .detail = be64(bytes, 8)});
}

void ControlQp::execute(const WorkRequest& request) {
  constexpr size_t head_size = 24;
  constexpr size_t unit = 32;
  constexpr uint32_t unlocked_write = 0x6;
  const WrHeader header = request.header();
  const Bytes bytes = request.bytes;
  const size_t units = bytes.size() / unit;
  if (header.opcode() != WrOpcode::bypass || !header.plain_rdma() ||
      header.tid() != control_qp_id || header.rdma_flags() > wr_completion || units == 0 ||
      bytes.size() != head_size + (units * unit)) {
    env_.violate(Violation::bad_control_wr, "header {:016x}", header.value());
    return;
  }
  const uint32_t command = be32(bytes, 16);
  if (bits(command, 31, 27) != unlocked_write ||
      be32(bytes, 20) != (units << 28 | (1 + (units * unit / flit_size))))
    env_.violate(Violation::bad_control_wr, "command {:016x} is not a write of {} units",
                 be64(bytes, 16), units);
  else if (!write_memory(bits(command, 26, 0) * unit, bytes.subspan(head_size)))
    env_.violate(Violation::bad_control_wr, "address {:#x} is in neither the TPT nor the PBL",
                 bits(command, 26, 0) * unit);
  else
    ++env_.counters.control_qp_writes;

  if (header.rdma_flags() == wr_completion) {
    ++env_.counters.control_qp_completions;
    rdma_.completions().complete(control_cq, {.qpid = control_qp_id,
                                              .side = Side::transmit,
                                              .operation = Operation::bypass,
                                              .length = env_.junk(),
                                              .detail = be64(bytes, 8)});
  }
}

bool ControlQp::write_memory(uint64_t address, Bytes data) {
  const CardRegion pbl = rdma_.memory().pbl();
  const CardRegion tpt = rdma_.memory().tpt();
  if (pbl.holds(address - pbl.base, data.size())) {
    rdma_.memory().write(address, data);
    return true;
  }
  if (!tpt.holds(address - tpt.base, data.size())) return false;
  for (size_t at = 0; at < data.size(); at += TptEntry::size) {
    TptEntry entry;
    put_bytes(entry.bytes, 0, data.subspan(at, TptEntry::size));
    rdma_.write_tpt_entry(static_cast<uint32_t>((address - tpt.base + at) / TptEntry::size), entry);
  }
  return true;
}

}  // namespace t3emu
