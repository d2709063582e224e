// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What iw_cxgb3 assumes of the card, and the tests that would fail if it were not so.
#pragma once

#include <array>

namespace t3verbs {

struct Assumption {
  const char* statement;
  // A shell pattern.
  const char* tests;
};

constexpr auto kAssumptions = std::to_array<Assumption>({
    {"a user QP's receives are given by address", "Transfer.SendsGatherAndScatter*"},
    {"the card fetches receives posted before the connection", "Connection.TheServerMaySendFirst"},
    {"a long MPA frame can be sent as one gather request", "Connection.PrivateDataOf*"},
    {"revision 2 needs nothing of the firmware", "MpaInitiator.OffersRevision2*"},
    {"a responder holds its sends until the ready-to-receive read", "MpaResponder.HoldsItsSends*"},
    {"the ready-to-receive response carries STag 1", "MpaInitiator.DoesNotTake*"},
    {"markers count from the end of the MPA frame", "Mpa*Markers*"},
    {"the card keeps to the agreed read depth", "MpaInitiator.KeepsToTheRespondersReadDepth"},
    {"a fence waits for earlier reads", "Ordering.AFence*"},
    {"only reads are overtaken", "RandomWork.*"},
    {"STags are not checked at length 0", "Transfer.Empty*"},
    {"arming gives one notification, and says what is on its way", "Arming.*"},
    {"an error names its request, and stops the QP", "LocalProtection.*"},
    {"the card leaves Terminate and FIN to the host", "BadHeader.*"},
    {"the card reports all 32 bits of a message number", "WrongStream.AMessageNumber*"},
    {"the card is done with a QP at the connection's last message", "Flush*"},
    {"large page sizes work", "Registration.HugePages"},
    {"a kernel QP's receives are given by page list, or by STag 0", "Kernel.Verbs/*Key*Segment*"},
    {"the host can make an allocated STag valid, by turns with the card", "Kernel.Verbs/*List*"},
    {"an invalidation is finished when it is reported", "Kernel.Verbs/Remapping*"},
    {"a full CQ is overwritten", "Overflow.*"},
    {"receives reach memory through the page list only", "Deregistration.*"},
});

}  // namespace t3verbs
