// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What tests need of a device, and which devices lack it.
#pragma once

#include <cstdint>
#include <string_view>

namespace t3verbs {

enum class Family : uint8_t { kT3, kSiw, kOther };

enum class Feature : uint8_t {
  // Choices that the verbs leave to a driver, made as iw_cxgb3 makes them.
  kT3Limits,
  kT3Errors,
  kT3Negotiation,
  kT3Parameters,
  kExtendedVerbs,
  kWaitingRegistrations,
  // Behaviour that any iWARP device should have.
  kEmptyQueues,
  kEmptyReceive,
  kEmptyRead,
  kEmptySegment,
  kOrderBehindReads,
  kFencedRead,
  kPostErrors,
  kFlushAfterFailure,
  kFlushInOrder,
  kSolicitedEvents,
  kSendWithInvalidate,
  kOwnAddress,
  kReadPermission,
  kFpdusInPieces,
  kFirstFpduSeen,
  kReadyToReceive,
  kGracefulClose,
};

Family family_of(uint32_t vendor, uint32_t part);
std::string_view name_of(Family family);

// Why devices of this family lack the feature; empty if they have it.
std::string_view deviation(Family family, Feature feature);

}  // namespace t3verbs
