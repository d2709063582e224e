// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "adapter/chip.h"

#include <bit>

namespace t3emu {
namespace {

enum ContextOperation : uint8_t {
  context_read = 0,
  context_write = 1,
  cq_arm_any = 2,
  cq_arm_solicited = 6,
  cq_add_credits = 7,
};

// Bits 19:16 of a context command.
enum ContextType : uint8_t { type_free_list = 1, type_egress = 2, type_response = 4, type_cq = 8 };

ResponseQueues make_response_queues(Environment& env, Interrupts& interrupts) {
  ResponseQueues queues;
  for (unsigned id = 0; id < queue_sets; ++id) queues.emplace_back(env, interrupts, id);
  return queues;
}

bool in_mac_block(uint32_t offset) {
  return offset >= reg::xgm_tx_ctrl && offset < reg::xgm_tx_ctrl + (most_ports * reg::xgm_stride);
}

// Words of cxgb3's tp_mib_stats. A wide counter takes two, the high half first.
struct MibCounter {
  uint32_t index;
  bool wide;
  uint64_t Counters::* value;
};

constexpr auto mib_counters = std::to_array<MibCounter>({
    {0, true, &Counters::tcp_segments_received},   // ipInReceive
    {10, true, &Counters::tcp_segments_received},  // ipInDelivers
    {12, true, &Counters::tcp_segments_sent},      // ipOutRequests
    {16, true, &Counters::tcp_no_route},
    {30, false, &Counters::tcp_active_opens},
    {31, false, &Counters::tcp_passive_opens},
    {32, false, &Counters::tcp_failed_opens},
    {33, false, &Counters::tcp_established_resets},
    {34, false, &Counters::tcp_resets_sent},
    {35, false, &Counters::live_established},
    {36, true, &Counters::tcp_segments_received},
    {38, true, &Counters::tcp_segments_sent},
    {40, true, &Counters::tcp_retransmissions},
    {42, true, &Counters::tcp_bad_checksums},
});

}  // namespace

Chip::Chip(Environment& env, BadWire& wire, const Macs::Links& link_up)
    : env_(env),
      counters_at_reset_(env.counters),
      registers_(env.switches.pmrx_size),
      interrupts_(env, registers_),
      responses_(make_response_queues(env, interrupts_)),
      egress_(env, responses_,
              [this](QueueType type, const WorkRequest& request) { execute(type, request); }),
      macs_(env, registers_, wire, link_up),
      ethernet_(env, registers_, macs_, responses_),
      memory_(registers_, env.switches.pmrx_size * mebibyte),
      completions_(env, responses_.front()),
      rdma_(env, memory_, completions_),
      control_qp_(env, egress_, rdma_),
      offload_(env, registers_, macs_, rdma_) {}

Chip::~Chip() {
  env_.dma_enabled = false;
  env_.platform.set_interrupt_line(false);
}

uint32_t Chip::read(uint32_t offset) {
  if (offset == reg::sg_data_intr) return interrupts_.take_line_status();
  if (offset == reg::tp_mib_rdata) return read_mib(registers_[reg::tp_mib_index]);
  return in_mac_block(offset) ? macs_.read(offset).value_or(registers_[offset])
                              : registers_[offset];
}

void Chip::write(uint32_t offset, uint32_t value) {
  registers_.host_write(offset, value);
  switch (offset) {
    case reg::sg_control:
      update_dma();
      break;
    case reg::sg_kdoorbell:
      kernel_doorbell(value);
      break;
    case reg::sg_gts:
      responses_.at(bits(value, 31, 29)).arm(bits(value, 15, 0));
      break;
    case reg::sg_context_cmd:
      context_command(value);
      break;
    case reg::sg_rspq_credit_return:
      responses_.at(bits(value, 31, 29)).grant(bits(value, 15, 0));
      break;
    case reg::sg_int_cause:
    case reg::sg_int_enable:
    case reg::pl_int_enable0:
    case reg::pl_int_cause0:
      interrupts_.update(offset == reg::pl_int_cause0);
      break;
    case reg::mc7_pmrx + reg::mc7_bd_op:
      registers_.at(reg::mc7_pmrx + reg::mc7_bd_data0) = bits(memory_.read_back_door(), 31, 0);
      registers_.at(reg::mc7_pmrx + reg::mc7_bd_data1) = bits(memory_.read_back_door(), 63, 32);
      break;
    case reg::cim_boot_cfg:
      registers_.at(reg::cim_host_acc_data) = 0;  // the firmware has started
      break;
    case reg::tp_mtu_table:
      offload_.tables().write_mtu(value);
      break;
    case reg::tp_rss_map_table:
      ethernet_.write_rss_map(value);
      break;
    default:
      if (in_mac_block(offset)) macs_.written(offset, value);
  }
}

void Chip::user_doorbell(uint64_t offset, uint32_t value) {
  constexpr unsigned id_bits = 16;
  const uint64_t page_size = uint64_t{2 * kibibyte} << bits(registers_[reg::sg_control], 13, 11);
  const uint64_t nominal = uint64_t{value} * env_.switches.bar2_size * mebibyte >> id_bits;
  ++env_.counters.user_doorbells;
  if (value >> id_bits != 0 || offset != nominal - (nominal % page_size))
    env_.violate(Violation::bad_doorbell, "value {:#x} at offset {:#x} of BAR 2", value, offset);
  else
    ring(value);
}

void Chip::receive(unsigned port, Bytes frame) {
  constexpr unsigned nic_mode_bit = 14;
  if (!macs_.accept(port, frame) || !env_.dma_enabled) return;
  const auto tcp = parse_tcp_frame(frame);
  if (!tcp || bit(registers_[reg::tp_in_config], nic_mode_bit) || !offload_.receive(port, *tcp))
    ethernet_.deliver(port, frame, tcp && tcp->checksum_good);
}

void Chip::allow_dma(bool allowed) {
  dma_allowed_ = allowed;
  update_dma();
}

void Chip::update_dma() {
  const bool enabled = dma_allowed_ && bit(registers_[reg::sg_control], 0);
  if (std::exchange(env_.dma_enabled, enabled) || !enabled) return;
  for (ResponseQueue& queue : responses_) queue.resume();
  completions_.resume();
  egress_.resume();
  rdma_.resume();
}

void Chip::kernel_doorbell(uint32_t value) {
  const uint32_t id = bits(value, 15, 0);
  if (bit(value, 31)) {
    ++env_.counters.kernel_doorbells;
    ring(id);
  } else if (id / 2 < queue_sets) {
    responses_.at(id / 2).resume();
  }
}

void Chip::ring(uint32_t id) {
  if (doorbells_to_drop_ > 0 || env_.random.chance(env_.switches.doorbell_loss)) {
    doorbells_to_drop_ -= std::min<uint64_t>(doorbells_to_drop_, 1);
    ++env_.counters.doorbells_dropped;
    rdma_.lose_doorbell(id);
    interrupts_.raise(SgeCause::doorbell_dropped);
  } else if (!egress_.ring(id)) {
    rdma_.ring(id);
  }
}

void Chip::execute(QueueType type, const WorkRequest& request) {
  if (type == QueueType::ethernet) {
    ethernet_.transmit(request);
  } else if (type == QueueType::rdma) {
    control_qp_.execute(request);
  } else {
    ++env_.counters.offload_requests;
    // The one management request binds a queue to a port, which each packet names anyway.
    if (request.header().opcode() == WrOpcode::modify_qp && type == QueueType::control)
      control_qp_.modify(request);
    else if (request.header().opcode() != WrOpcode::management)
      offload_.execute(type, request);
  }
}

void Chip::stall_contexts(bool stalled) {
  contexts_stalled_ = stalled;
  if (const auto command = std::exchange(stalled_command_, std::nullopt)) context_command(*command);
}

void Chip::context_command(uint32_t command) {
  constexpr uint32_t busy = 1U << 27;
  if (contexts_stalled_) {
    stalled_command_ = command;
    registers_.at(reg::sg_context_cmd) |= busy;
    return;
  }
  const uint32_t operation = bits(command, 31, 28);
  const uint32_t id = bits(command, 15, 0);
  const bool for_cq = bits(command, 19, 16) == type_cq;
  uint32_t& result = registers_.at(reg::sg_context_cmd);
  result &= ~busy;
  if (for_cq && (operation == cq_arm_any || operation == cq_arm_solicited))
    result = (result & 0xffff0000U) | completions_.arm(id, operation == cq_arm_solicited);
  else if (for_cq && operation == cq_add_credits)
    completions_.add_credits(id, bits(registers_[reg::sg_context_data0], 31, 16));
  else if (operation > context_write || !transfer_context(command))
    env_.violate(Violation::bad_context_command, "command {:#010x}", command);
}

// A read is a write under an empty mask, but without a write's side effects.
bool Chip::transfer_context(uint32_t command) {
  const bool writing = bits(command, 31, 28) == context_write;
  const uint32_t type = bits(command, 19, 16);
  const uint32_t id = bits(command, 15, 0);
  const ContextBits data = context_words(reg::sg_context_data0);
  const ContextBits mask = context_words(reg::sg_context_mask0);
  Context context;
  if (type == type_cq) {
    if (writing) completions_.write_context(id, data, mask);
    context = completions_.context(id);
  } else if (type == type_egress) {
    if (writing) egress_.write_context(id, data, mask);
    if (writing && id == control_qp_id && Context(data & mask)[egress_context::valid] != 0)
      env_.violate(Violation::bad_modify_qp, "the control QP is started through the registers");
    context = egress_.context(id);
  } else if (type == type_response && id < queue_sets) {
    if (writing) responses_.at(id).write_context(data, mask);
    context = responses_.at(id).context();
  } else if (type == type_free_list && id / 2 < queue_sets) {
    if (writing) responses_.at(id / 2).free_list(id % 2).merge(data, mask);
    context = responses_.at(id / 2).free_list(id % 2);
  } else {
    return false;
  }
  for (uint32_t word = 0; word < 4 && !writing; ++word)
    registers_.at(reg::sg_context_data0 + (4 * word)) =
        static_cast<uint32_t>(context.value() >> (32 * word));
  return true;
}

ContextBits Chip::context_words(uint32_t first) const {
  ContextBits value = 0;
  for (uint32_t word = 0; word < 4; ++word)
    value |= ContextBits{registers_[first + (4 * word)]} << (32 * word);
  return value;
}

uint32_t Chip::read_mib(uint32_t index) const {
  constexpr uint32_t shortest_rto_index = 44;
  constexpr uint32_t congestion_drops_index = 50;
  constexpr std::array<uint32_t, 2> rto_milliseconds{250, 64000};
  if (index - shortest_rto_index < rto_milliseconds.size())
    return rto_milliseconds.at(index - shortest_rto_index);
  if (index - congestion_drops_index < most_ports)
    return ethernet_.congestion_drops(index - congestion_drops_index);
  for (const MibCounter& counter : mib_counters) {
    const uint64_t count = env_.counters.*counter.value - counters_at_reset_.*counter.value;
    if (index == counter.index + (counter.wide ? 1 : 0)) return bits(count, 31, 0);
    if (index == counter.index) return bits(count, 63, 32);
  }
  return 0;
}

}  // namespace t3emu
