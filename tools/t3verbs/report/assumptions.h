// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What iw_cxgb3 assumes of the card, and the tests that would fail if it were not so.
#pragma once

#include <array>

#include "harness/fixture.h"

namespace t3verbs {

struct Assumption {
  const char* statement;
  // A shell pattern.
  const char* tests;
  // Whose card those tests examine.
  Side side;
};

constexpr auto kAssumptions = std::to_array<Assumption>({
    {"a user QP's receives are given by address", "Transfer.SendsGatherAndScatter*",
     Side::kPassive},
    {"the card fetches receives posted before the connection", "Connection.TheServerMaySendFirst",
     Side::kActive},
    {"a long MPA frame can be sent as one gather request", "Connection.PrivateDataOf*",
     Side::kHere},
    {"revision 2 needs nothing of the firmware", "MpaInitiator.OffersRevision2*", Side::kPassive},
    {"a responder holds its sends until the ready-to-receive read", "MpaResponder.HoldsItsSends*",
     Side::kPassive},
    {"the ready-to-receive response carries STag 1", "MpaInitiator.DoesNotTake*", Side::kPassive},
    {"markers count from the end of the MPA frame", "Mpa*Markers*", Side::kPassive},
    {"the card keeps to the agreed read depth", "MpaInitiator.KeepsToTheRespondersReadDepth",
     Side::kPassive},
    {"a fence waits for earlier reads", "Ordering.AFence*", Side::kActive},
    {"only reads are overtaken", "RandomWork.*", Side::kActive},
    {"STags are not checked at length 0", "Transfer.Empty*", Side::kPassive},
    {"arming gives one notification, and says what is on its way", "Arming.*", Side::kHere},
    {"an error names its request, and stops the QP", "LocalProtection.*", Side::kActive},
    {"the card leaves Terminate and FIN to the host", "BadHeader.*", Side::kPassive},
    {"the card reports all 32 bits of a message number", "WrongStream.AMessageNumber*",
     Side::kPassive},
    {"the card is done with a QP at the connection's last message", "Flush*", Side::kActive},
    {"large page sizes work", "Registration.HugePages", Side::kPassive},
    {"a kernel QP's receives are given by page list, or by STag 0", "Kernel.Verbs/*Key*Segment*",
     Side::kPassive},
    {"the host can make an allocated STag valid, by turns with the card", "Kernel.Verbs/*List*",
     Side::kActive},
    {"an invalidation is finished when it is reported", "Kernel.Verbs/Remapping*", Side::kActive},
    {"a full CQ is overwritten", "Overflow.*", Side::kActive},
    {"receives reach memory through the page list only", "Deregistration.*", Side::kPassive},
});

}  // namespace t3verbs
