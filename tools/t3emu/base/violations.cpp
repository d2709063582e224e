// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/violations.h"

#include <fmt/core.h>

#include <numeric>

namespace t3emu {
namespace {

using enum Violation;

constexpr std::array<ViolationInfo, violation_kinds> all_violations{{
    {dma_unmapped, "dma_unmapped",
     "a ring, CQ or buffer lies in memory that is not, or no longer, mapped for that access"},
    {bad_register_access, "bad_register_access",
     "a register or doorbell access that is not one aligned 32-bit word"},
    {bad_context_command, "bad_context_command",
     "a context command with an unknown operation, type or id"},
    {bad_doorbell, "bad_doorbell",
     "a user doorbell on another group's page, away from offset 0 or with stray bits"},
    {malformed_wr, "malformed_wr",
     "a descriptor whose header, length or gather list makes no sense"},
    {unknown_message, "unknown_message", "a work request or CPL opcode that is not modelled"},
    {wrong_queue, "wrong_queue",
     "a connection's data, close, abort or RDMA request outside the offload queue"},
    {bad_listen, "bad_listen",
     "a listen with a bad or busy server TID, or with unsupported options"},
    {bad_connect, "bad_connect", "an active open with unsupported options or the wrong channel"},
    {bad_accept, "bad_accept",
     "an accept that is repeated, does not match its SYN or has unsupported options"},
    {bad_tx_data, "bad_tx_data",
     "streaming data at the wrong time, or with a wrong length, sequence number or TX_INIT"},
    {bad_close, "bad_close",
     "a close that is repeated or comes before the connection is established"},
    {bad_abort, "bad_abort",
     "an abort that is repeated or names a free TID, or an abort reply for a live connection"},
    {bad_tid_release, "bad_tid_release",
     "the release of a TID that the host does not hold; strict_binding: or whose QP is in use"},
    {bad_modify_qp, "bad_modify_qp",
     "any way to start or stop the control QP but the two known MODIFY_QP requests"},
    {bad_control_wr, "bad_control_wr",
     "a control QP request that is not a plain write to the TPT or the PBL"},
    {bad_tpt_entry, "bad_tpt_entry",
     "a TPT entry with a type, addressing mode or page size that was never shown to work"},
    {bad_page_address, "bad_page_address",
     "a page list entry that is not aligned to its page size"},
    {tpt_write_in_use, "tpt_write_in_use",
     "the control QP makes an STag valid that an unfinished send-side request names"},
    {invalidate_ordinary_mr, "invalidate_ordinary_mr",
     "a local invalidation of a region that was registered in one step"},
    {bad_cq_context, "bad_cq_context",
     "a CQ of size 0 with a ring, or of a size that is not a power of two"},
    {cq_disabled, "cq_disabled", "a completion for a CQ that does not exist"},
    {bad_rdma_init, "bad_rdma_init", "an RDMA_INIT at the wrong time or with a field out of range"},
    {bad_rtr, "bad_rtr",
     "a ready-to-receive read that is malformed, repeated or was not announced"},
    {bad_terminate, "bad_terminate",
     "a Terminate request that is malformed or comes outside RDMA mode"},
    {bad_ring_wr, "bad_ring_wr",
     "a request in a QP's ring that is malformed or was never shown to work"},
    {rqt_overflow, "rqt_overflow", "more receives outstanding than the RQT has entries, less one"},
    {receive_mismatch, "receive_mismatch",
     "a translated receive that disagrees with the TPT entry of its STag"},
    {binding_reused, "binding_reused",
     "strict_binding: a QP id or RQT range is used again before its connection's last message"},
    {ring_released, "ring_released",
     "strict_binding: a QP's ring is unmapped or overwritten before its connection's last message"},
}};

constexpr bool in_enum_order() {
  for (size_t i = 0; i < all_violations.size(); ++i) {
    if (static_cast<size_t>(all_violations.at(i).violation) != i) return false;
  }
  return true;
}
static_assert(in_enum_order());

}  // namespace

std::span<const ViolationInfo> violation_table() { return all_violations; }

std::string_view name_of(Violation violation) {
  return all_violations.at(static_cast<size_t>(violation)).name;
}

std::optional<Violation> violation_named(std::string_view name) {
  for (const ViolationInfo& info : all_violations) {
    if (info.name == name) return info.violation;
  }
  return std::nullopt;
}

uint64_t Violations::record(Violation violation, const std::string& detail) {
  const auto kind = static_cast<size_t>(violation);
  if (counts_.at(kind) == 0) first_details_.at(kind) = detail;
  return ++counts_.at(kind);
}

uint64_t Violations::total() const {
  return std::accumulate(counts_.begin(), counts_.end(), uint64_t{0});
}

std::optional<std::string> Violations::verdict(const ViolationSet& expected,
                                               const ViolationSet& allowed) const {
  for (size_t kind = 0; kind < violation_kinds; ++kind) {
    if (counts_.at(kind) > 0 && !expected[kind] && !allowed[kind])
      return fmt::format("unexpected violation {} ({} in all): {}", all_violations.at(kind).name,
                         counts_.at(kind), first_details_.at(kind));
  }
  for (size_t kind = 0; kind < violation_kinds; ++kind) {
    if (counts_.at(kind) == 0 && expected[kind])
      return fmt::format("expected violation {} did not occur", all_violations.at(kind).name);
  }
  return std::nullopt;
}

}  // namespace t3emu
