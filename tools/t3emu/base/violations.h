// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Things a driver must not do. They are counted and logged, never repaired.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace t3emu {

enum class Violation : uint8_t {
  dma_unmapped,
  bad_register_access,
  bad_context_command,
  bad_doorbell,
  malformed_wr,
  unknown_message,
  wrong_queue,
  bad_listen,
  bad_connect,
  bad_accept,
  bad_tx_data,
  bad_close,
  bad_abort,
  bad_tid_release,
  bad_modify_qp,
  bad_control_wr,
  bad_tpt_entry,
  bad_page_address,
  tpt_write_in_use,
  invalidate_ordinary_mr,
  bad_cq_context,
  cq_disabled,
  bad_rdma_init,
  bad_rtr,
  bad_terminate,
  bad_ring_wr,
  rqt_overflow,
  receive_mismatch,
  binding_reused,
  ring_released,
};

constexpr size_t violation_kinds = static_cast<size_t>(Violation::ring_released) + 1;
using ViolationSet = std::bitset<violation_kinds>;

struct ViolationInfo {
  Violation violation;
  std::string_view name;
  std::string_view help;
};

std::span<const ViolationInfo> violation_table();
std::string_view name_of(Violation violation);
std::optional<Violation> violation_named(std::string_view name);

class Violations {
 public:
  // Returns how often this kind has occurred now.
  uint64_t record(Violation violation, const std::string& detail);
  [[nodiscard]] uint64_t count(Violation violation) const {
    return counts_.at(static_cast<size_t>(violation));
  }
  [[nodiscard]] uint64_t total() const;
  // Why the run failed, if it did.
  [[nodiscard]] std::optional<std::string> verdict(const ViolationSet& expected,
                                                   const ViolationSet& allowed) const;

 private:
  std::array<uint64_t, violation_kinds> counts_{};
  std::array<std::string, violation_kinds> first_details_;
};

}  // namespace t3emu
