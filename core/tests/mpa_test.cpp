// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// MPA frames and their negotiation, and the causes given in a Terminate.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

extern "C" {
#include "core/mpa.h"
#include "core/terminate.h"
}

namespace {

using Bytes = std::vector<uint8_t>;

t3_mpa_policy policy(uint8_t revision, bool unnegotiated_rtr = false) {
  return {revision, true, false, unnegotiated_rtr};
}

Bytes wire(std::string_view key, const Bytes& rest) {
  Bytes bytes(key.begin(), key.end());
  bytes.insert(bytes.end(), rest.begin(), rest.end());
  return bytes;
}

Bytes request(const Bytes& rest) { return wire("MPA ID Req Frame", rest); }
Bytes reply(const Bytes& rest) { return wire("MPA ID Rep Frame", rest); }

Bytes encode(const t3_mpa_frame& frame) {
  Bytes bytes(T3_MPA_MAX_FRAME);
  bytes.resize(t3_mpa_encode(bytes.data(), &frame));
  return bytes;
}

t3_mpa_result judge(const Bytes& bytes, uint8_t revision = 2) {
  const t3_mpa_policy rules = policy(revision);
  t3_mpa_frame frame{};
  return t3_mpa_decode(&frame, bytes.data(), bytes.size(), false, &rules);
}

struct Answer {
  Bytes reply;
  t3_mpa_terms terms;
};

Answer answer(const Bytes& bytes, t3_mpa_depths depths, t3_mpa_policy rules = policy(2)) {
  t3_mpa_frame theirs{};
  t3_mpa_frame ours{};
  t3_mpa_terms terms{};
  EXPECT_EQ(t3_mpa_decode(&theirs, bytes.data(), bytes.size(), false, &rules), T3_MPA_OK);
  t3_mpa_accept(&ours, &terms, &theirs, &rules, depths);
  return {encode(ours), terms};
}

struct Conclusion {
  t3_mpa_result result;
  t3_mpa_terms terms;
};

Conclusion conclude(const Bytes& bytes, t3_mpa_depths depths, t3_mpa_policy rules = policy(2)) {
  t3_mpa_frame theirs{};
  Conclusion conclusion{};
  EXPECT_EQ(t3_mpa_decode(&theirs, bytes.data(), bytes.size(), true, &rules), T3_MPA_OK);
  conclusion.result = t3_mpa_conclude(&conclusion.terms, &theirs, &rules, depths);
  return conclusion;
}

TEST(Mpa, RequestOffersAReadAsReadyToReceive) {
  const t3_mpa_policy rules = policy(2);
  t3_mpa_frame frame{};
  t3_mpa_request(&frame, &rules, {4, 0});
  EXPECT_EQ(encode(frame), request({0x50, 2, 0, 4, 0x80, 4, 0x40, 1}));
}

TEST(Mpa, Revision1RequestHasNoDepths) {
  const t3_mpa_policy rules{1, false, true, false};
  const Bytes data{7, 8};
  t3_mpa_frame frame{};
  t3_mpa_request(&frame, &rules, {4, 4});
  frame.private_data = data.data();
  frame.private_length = 2;
  EXPECT_EQ(encode(frame), request({0x80, 1, 0, 2, 7, 8}));
}

TEST(Mpa, PeerWithoutPeerToPeerIsNotHeld) {
  // As siw asks: no CRC, and depths of 128.
  const Answer got = answer(request({0x10, 2, 0, 4, 0, 128, 0, 128}), {2, 3}, policy(2, true));
  EXPECT_EQ(got.reply, reply({0x50, 2, 0, 4, 0, 8, 0, 3}));
  EXPECT_FALSE(got.terms.rtr);
  EXPECT_TRUE(got.terms.crc);
}

TEST(Mpa, ResponderNamesTheReadEvenIfOnlyAWriteIsOffered) {
  const Answer got = answer(request({0x50, 2, 0, 4, 0x80, 0, 0x80, 0}), {0, 5});
  EXPECT_EQ(got.reply, reply({0x50, 2, 0, 4, 0x80, 1, 0x40, 0}));
  EXPECT_TRUE(got.terms.rtr);
}

TEST(Mpa, UnstatedDepthsAreAnsweredInKind) {
  const Answer got = answer(request({0x50, 2, 0, 4, 0, 2, 0x3f, 0xff}), {3, 5});
  EXPECT_EQ(got.reply, reply({0x50, 2, 0, 4, 0x3f, 0xff, 0, 2}));
  EXPECT_EQ(got.terms.ird, 3);
  EXPECT_EQ(got.terms.ord, 2);
}

TEST(Mpa, Revision1UsesReadyToReceiveOnlyWhenForced) {
  EXPECT_FALSE(answer(request({0x40, 1, 0, 0}), {0, 0}).terms.rtr);
  const Answer forced = answer(request({0x40, 1, 0, 0}), {0, 0}, policy(2, true));
  EXPECT_EQ(forced.reply, reply({0x40, 1, 0, 0}));
  EXPECT_TRUE(forced.terms.rtr);
  EXPECT_EQ(forced.terms.ird, 1);
  EXPECT_EQ(conclude(forced.reply, {0, 0}, policy(1, true)).terms.ord, 1);
}

TEST(Mpa, RejectionKeepsTheRequestsRevisionAndBlock) {
  const t3_mpa_policy rules = policy(2);
  t3_mpa_frame theirs{};
  t3_mpa_frame ours{};
  t3_mpa_request(&theirs, &rules, {1, 1});
  t3_mpa_reject(&ours, &theirs);
  EXPECT_EQ(encode(ours), reply({0x70, 2, 0, 4, 0x80, 1, 0x40, 0}));
}

TEST(Mpa, InitiatorServesWhatTheResponderReads) {
  const Conclusion got = conclude(reply({0x50, 2, 0, 4, 0x80, 2, 0x40, 8}), {1, 6});
  EXPECT_EQ(got.result, T3_MPA_OK);
  EXPECT_EQ(got.terms.ird, 8);
  EXPECT_EQ(got.terms.ord, 2);
}

TEST(Mpa, InitiatorObjectsWithoutHoldingItsTerminate) {
  const Conclusion deep = conclude(reply({0x50, 2, 0, 4, 0x80, 1, 0x40, 9}), {8, 8});
  EXPECT_EQ(deep.result, T3_MPA_IRD_TOO_LOW);
  EXPECT_FALSE(deep.terms.rtr);
  EXPECT_EQ(deep.terms.ird, 8);
  const Conclusion write = conclude(reply({0x50, 2, 0, 4, 0x80, 1, 0x80, 1}), {8, 8});
  EXPECT_EQ(write.result, T3_MPA_NO_COMMON_RTR);
  EXPECT_FALSE(write.terms.rtr);
}

TEST(Mpa, InitiatorToleratesAnOlderReply) {
  for (const Bytes& bytes :
       {reply({0x40, 1, 0, 0}), reply({0x40, 2, 0, 0}), reply({0x50, 2, 0, 4, 0, 8, 0x40, 3})}) {
    const Conclusion got = conclude(bytes, {3, 4});
    EXPECT_EQ(got.result, T3_MPA_OK);
    EXPECT_FALSE(got.terms.rtr);
    EXPECT_EQ(got.terms.ord, 4);
  }
}

TEST(Mpa, MalformedFramesFailAsEarlyAsTheyCan) {
  EXPECT_EQ(judge({'G'}), T3_MPA_BAD_KEY);
  EXPECT_EQ(judge(reply({0, 1, 0, 0})), T3_MPA_BAD_KEY);
  EXPECT_EQ(judge(request({0, 3, 0, 9})), T3_MPA_BAD_REVISION);
  EXPECT_EQ(judge(request({0, 0, 0, 0})), T3_MPA_BAD_REVISION);
  EXPECT_EQ(judge(request({0, 2, 0, 0}), 1), T3_MPA_BAD_REVISION);
  EXPECT_EQ(judge(request({0, 1, 0, 0}), 0), T3_MPA_BAD_REVISION);
  EXPECT_EQ(judge(request({0, 0, 0, 0}), 0), T3_MPA_OK);
  EXPECT_EQ(judge(request({0x10, 2, 0, 3})), T3_MPA_TOO_SHORT);
  EXPECT_EQ(judge(request({0, 1, 1, 0})), T3_MPA_TOO_LONG);
  EXPECT_EQ(judge(request({0x10, 2, 1, 3})), T3_MPA_INCOMPLETE);
  EXPECT_EQ(judge(request({0x10, 2, 1, 4})), T3_MPA_TOO_LONG);
  EXPECT_EQ(judge(request({0, 1, 0, 0, 0})), T3_MPA_TRAILING_DATA);
  EXPECT_EQ(judge(request({0x1f, 1, 0, 0})), T3_MPA_OK);
}

TEST(Mpa, ReportedDepthsFitEightBits) {
  t3_mpa_frame frame{};
  frame.enhanced = true;
  frame.ird = 256;
  frame.ord = MPA_DEPTH_UNSTATED;
  const t3_mpa_depths depths = t3_mpa_peer_depths(&frame, {1, 2});
  EXPECT_EQ(depths.ird, 255);
  EXPECT_EQ(depths.ord, 2);
}

uint8_t pick(int low, int high) { return *rc::gen::inRange<uint8_t>(low, high + 1); }
bool flip() { return *rc::gen::arbitrary<bool>(); }

TEST(Mpa, EveryLengthOfPrivateDataSurvivesArrivingInPieces) {
  for (const uint8_t revision : {1, 2}) {
    const t3_mpa_policy rules = policy(revision);
    for (Bytes data; data.size() <= T3_MPA_MAX_PRIVATE; data.push_back(data.size() ^ 0xa5)) {
      t3_mpa_frame frame{};
      t3_mpa_request(&frame, &rules, {1, 1});
      frame.private_data = data.data();
      frame.private_length = data.size();
      const Bytes bytes = encode(frame);

      for (size_t length = 0; length < bytes.size(); length++) {
        ASSERT_EQ(t3_mpa_decode(&frame, bytes.data(), length, false, &rules), T3_MPA_INCOMPLETE);
      }
      ASSERT_EQ(t3_mpa_decode(&frame, bytes.data(), bytes.size(), false, &rules), T3_MPA_OK);
      ASSERT_EQ(Bytes(frame.private_data, frame.private_data + frame.private_length), data);
    }
  }
}

RC_GTEST_PROP(Mpa, BothEndsReachTheSameTerms, ()) {
  const bool forced = flip();
  const t3_mpa_policy active{pick(1, 2), flip(), flip(), forced};
  const t3_mpa_policy passive{2, flip(), flip(), forced};
  const t3_mpa_depths active_depths{pick(0, 8), pick(0, 8)};
  t3_mpa_frame frame{};
  t3_mpa_request(&frame, &active, active_depths);
  const Answer responder = answer(encode(frame), {pick(0, 8), pick(0, 8)}, passive);
  const Conclusion initiator = conclude(responder.reply, active_depths, active);
  const t3_mpa_terms& a = initiator.terms;
  const t3_mpa_terms& b = responder.terms;

  RC_ASSERT(initiator.result == T3_MPA_OK);
  RC_ASSERT(a.crc == (active.crc || passive.crc) && b.crc == a.crc);
  RC_ASSERT(a.receive_markers == active.markers && b.transmit_markers == active.markers);
  RC_ASSERT(b.receive_markers == passive.markers && a.transmit_markers == passive.markers);
  RC_ASSERT(a.rtr == (active.revision == 2 || forced) && b.rtr == a.rtr);
  RC_ASSERT(!a.rtr || (a.ord >= 1 && b.ird >= 1));
  RC_ASSERT(std::max({a.ird, a.ord, b.ird, b.ord}) <= T3_MAX_READ_DEPTH);
  RC_ASSERT(active.revision == 1 || (a.ord <= b.ird && b.ord <= a.ird));
}

unsigned cause(bool transmit, t3_op op, uint32_t status) {
  t3_cqe error{};
  error.header = htobe32(status << 5 | (transmit ? 0x10 : 0) | op);
  return t3_terminate_cause(&error);
}

TEST(Terminate, TaggedErrorsBelongToDdp) {
  for (const t3_op op : {T3_OP_WRITE, T3_OP_READ_RESPONSE}) {
    EXPECT_EQ(cause(false, op, T3_STATUS_STAG), 0x1100U);
    EXPECT_EQ(cause(false, op, T3_STATUS_BOUNDS), 0x1101U);
    EXPECT_EQ(cause(false, op, T3_STATUS_PD), 0x1102U);
    EXPECT_EQ(cause(false, op, T3_STATUS_WRAP), 0x1103U);
    EXPECT_EQ(cause(false, op, T3_STATUS_DDP_VERSION), 0x1104U);
    EXPECT_EQ(cause(false, op, T3_STATUS_ACCESS), 0x0102U);
  }
}

TEST(Terminate, ReadRequestErrorsBelongToRdmap) {
  EXPECT_EQ(cause(true, T3_OP_READ_RESPONSE, T3_STATUS_STAG), 0x0100U);
  EXPECT_EQ(cause(true, T3_OP_READ_RESPONSE, T3_STATUS_BOUNDS), 0x0101U);
  EXPECT_EQ(cause(true, T3_OP_READ_RESPONSE, T3_STATUS_PD), 0x0103U);
}

TEST(Terminate, IncomingSends) {
  EXPECT_EQ(cause(false, T3_OP_SEND, T3_STATUS_BOUNDS), 0x1205U);
  EXPECT_EQ(cause(false, T3_OP_SEND, T3_STATUS_NO_RECEIVE), 0x1202U);
  EXPECT_EQ(cause(false, T3_OP_SEND, T3_STATUS_DDP_VERSION), 0x1206U);
  EXPECT_EQ(cause(false, T3_OP_SEND_SE_INV, T3_STATUS_STAG), 0x0209U);
  EXPECT_EQ(cause(false, T3_OP_SEND, T3_STATUS_CRC), 0x2002U);
  EXPECT_EQ(cause(false, T3_OP_SEND, T3_STATUS_MARKER), 0x2003U);
}

TEST(Terminate, LocalFaultsDoNotBlameThePeer) {
  for (uint32_t status = T3_STATUS_STAG; status <= T3_STATUS_PBL_RANGE; status++) {
    for (const t3_op op : {T3_OP_WRITE, T3_OP_READ, T3_OP_SEND_INV, T3_OP_LOCAL_INV}) {
      EXPECT_EQ(cause(true, op, status), 0U);
    }
  }
  EXPECT_EQ(cause(false, T3_OP_SEND, T3_STATUS_STAG), 0U);
}

TEST(Terminate, EveryCauseThatWeSendHasAName) {
  const std::string unknown = t3_terminate_name(0xffff);
  for (uint32_t header = 0; header < 1024; header++) {
    t3_cqe error{};
    error.header = htobe32(header);
    EXPECT_NE(t3_terminate_name(t3_terminate_cause(&error)), unknown) << header;
  }
}

}  // namespace
