// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "harness/features.h"

#include <array>

namespace t3verbs {
namespace {

struct Deviation {
  Feature feature;
  // Otherwise it is siw's alone.
  bool all_but_t3;
  std::string_view reason;
};

// The one table of skips. `t3verbs --ignore-deviations` runs the tests anyway, to show each.
constexpr auto kDeviations = std::to_array<Deviation>({
    {Feature::kT3Limits, true, "the test is about the limits and omissions of the T3"},
    {Feature::kT3Errors, true,
     "the test pins a status, event or Terminate code that the verbs leave to the driver"},
    {Feature::kT3Negotiation, true, "the test pins how iw_cxgb3 negotiates MPA and manages ports"},
    {Feature::kT3Parameters, true, "the test sets a module parameter of iw_cxgb3"},
    {Feature::kExtendedVerbs, true, "ibv_wr_*, extended CQs and thread domains are optional"},
    {Feature::kWaitingRegistrations, true,
     "the test needs a driver that copies a page list when its registration is posted"},
    {Feature::kEmptyQueues, false, "siw refuses a queue of depth 0"},
    {Feature::kEmptyReceive, false, "libsiw's push_recv_wqe() refuses a receive with no segments"},
    {Feature::kEmptyRead, false, "siw gives every read one segment, whatever was posted"},
    {Feature::kEmptySegment, false,
     "siw_tx_hdt() crashes the kernel on an empty segment between others"},
    {Feature::kOrderBehindReads, false, "siw completes sends and writes ahead of an earlier read"},
    {Feature::kFencedRead, false, "siw_activate_tx_from_sq() fails a read that has a fence"},
    {Feature::kPostErrors, false,
     "libsiw's post calls return negative errors, and overwrite them with the doorbell's result"},
    {Feature::kFlushAfterFailure, false, "libsiw does not flush work posted to a failed QP"},
    {Feature::kFlushInOrder, false,
     "siw flushes reads ahead of other work, and leaves them pending in a graceful close"},
    {Feature::kSolicitedEvents, false, "siw_rqe_complete() never treats a receive as solicited"},
    {Feature::kSendWithInvalidate, false,
     "libsiw takes the key to invalidate from the wrong field"},
    {Feature::kOwnAddress, false, "siw_reg_user_mr() ignores the address that a region is given"},
    {Feature::kReadPermission, false,
     "siw serves reads of memory that lacks remote read permission"},
    {Feature::kFpdusInPieces, false, "siw fails a receive whose FPDU comes in pieces of 5 bytes"},
    {Feature::kFirstFpduSeen, false,
     "siw_accept() sends the MPA reply before it hooks the socket, and can miss the first FPDU"},
    {Feature::kReadyToReceive, false,
     "stock siw offers no ready-to-receive, so the responder must not send first"},
    {Feature::kGracefulClose, false,
     "siw drops its socket on rdma_disconnect, without waiting for the peer's FIN"},
});

}  // namespace

Family family_of(uint32_t vendor, uint32_t part) {
  constexpr uint32_t kChelsio = 0x1425;
  constexpr uint32_t kFirstT3 = 0x20;
  constexpr uint32_t kLastT3 = 0x37;
  constexpr uint32_t kSiw = 0x626d74;
  if (vendor == kChelsio && part >= kFirstT3 && part <= kLastT3) {
    return Family::kT3;
  }
  return vendor == kSiw ? Family::kSiw : Family::kOther;
}

std::string_view name_of(Family family) {
  if (family == Family::kT3) {
    return "T3";
  }
  return family == Family::kSiw ? "siw" : "another iWARP device";
}

std::string_view deviation(Family family, Feature feature) {
  for (const Deviation& entry : kDeviations) {
    const bool applies = entry.all_but_t3 ? family != Family::kT3 : family == Family::kSiw;
    if (entry.feature == feature && applies) {
      return entry.reason;
    }
  }
  return {};
}

}  // namespace t3verbs
