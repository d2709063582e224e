// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace t3emu {

// They survive a reset of the card. counter_table() explains each.
struct Counters {
  uint64_t register_reads = 0;
  uint64_t register_writes = 0;
  uint64_t kernel_doorbells = 0;
  uint64_t user_doorbells = 0;
  uint64_t doorbells_dropped = 0;
  uint64_t interrupts = 0;
  uint64_t resets = 0;
  uint64_t dma_maps = 0;
  uint64_t dma_unmaps = 0;
  uint64_t frames_sent = 0;
  uint64_t frames_received = 0;
  uint64_t frames_dropped = 0;
  uint64_t wire_lost = 0;
  uint64_t wire_reordered = 0;
  uint64_t wire_duplicated = 0;
  uint64_t wire_corrupted = 0;
  uint64_t wire_delayed = 0;
  uint64_t wire_overruns = 0;
  uint64_t offload_requests = 0;
  uint64_t tcp_active_opens = 0;
  uint64_t tcp_passive_opens = 0;
  uint64_t tcp_failed_opens = 0;
  uint64_t tcp_established_resets = 0;
  uint64_t tcp_resets_sent = 0;
  uint64_t tcp_segments_received = 0;
  uint64_t tcp_segments_sent = 0;
  uint64_t tcp_retransmissions = 0;
  uint64_t tcp_timeouts = 0;
  uint64_t tcp_bad_checksums = 0;
  uint64_t tcp_no_route = 0;
  uint64_t cq_arms = 0;
  uint64_t cqes = 0;
  uint64_t cqes_behind_arm = 0;
  uint64_t cq_notifications = 0;
  uint64_t control_qp_writes = 0;
  uint64_t control_qp_completions = 0;
  uint64_t rdma_inits = 0;
  uint64_t rdma_sends = 0;
  uint64_t rdma_writes = 0;
  uint64_t rdma_reads = 0;
  uint64_t rdma_receives_posted = 0;
  uint64_t rdma_receives = 0;
  uint64_t rdma_writes_placed = 0;
  uint64_t rdma_reads_served = 0;
  uint64_t rdma_fast_registers = 0;
  uint64_t rdma_invalidations = 0;
  uint64_t rdma_binds = 0;
  uint64_t rdma_bytes_sent = 0;
  uint64_t rdma_bytes_received = 0;
  uint64_t rdma_reads_overtaken = 0;
  uint64_t rdma_errors = 0;
  uint64_t rdma_terminates_sent = 0;
  uint64_t rdma_terminates_received = 0;
  uint64_t fpdus_sent = 0;
  uint64_t fpdus_received = 0;
  uint64_t mpa_crc_errors = 0;
  uint64_t assumed_registrations = 0;
  uint64_t assumed_invalidations = 0;
  uint64_t assumed_remote_invalidations = 0;
  uint64_t live_tids = 0;
  uint64_t live_established = 0;
  uint64_t live_listeners = 0;
  uint64_t live_qps = 0;
  uint64_t live_cqs = 0;
  uint64_t live_tpt_entries = 0;
  uint64_t valid_tpt_entries = 0;
};

struct CounterInfo {
  std::string_view name;
  uint64_t Counters::* value;
  std::string_view help;
};

std::span<const CounterInfo> counter_table();

}  // namespace t3emu
