// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A connection's messages, byte for byte.
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

extern "C" {
#include "core/cpl.h"
}

namespace {

using Bytes = std::vector<uint8_t>;

constexpr uint32_t kTid = 0x45;
constexpr t3_tcp_tuning kDefaults{256 * 1024, 32 * 1024, false, 1};
constexpr std::array<uint16_t, CPL_MTU_COUNT> kMtus{88,   88,   256,  512,  576,  1024, 1280, 1492,
                                                    1500, 2002, 2048, 4096, 4352, 8192, 9000, 9600};

Bytes hex(const std::string& words) {
  Bytes bytes;
  std::istringstream stream(words);
  for (std::string word; stream >> word;) {
    for (size_t i = 0; i < word.size(); i += 2) {
      bytes.push_back(std::stoi(word.substr(i, 2), nullptr, 16));
    }
  }
  return bytes;
}

Bytes bytes_of(const t3_cpl& cpl) { return {cpl.bytes, cpl.bytes + cpl.length}; }

t3_tcp_path path(uint8_t port = 0) {
  const cpl_tuple tuple{htobe16(0x1234), htobe16(7174), htobe32(0xc0000201), htobe32(0xc0000202)};
  return {tuple, 1, port, t3_cpl_mtu_index(kMtus.data(), 1500), 0x10};
}

TEST(CplBuild, Connect) {
  const t3_tcp_path way = path();
  t3_cpl cpl{};
  t3_cpl_connect(&cpl, 0x10002, &way, &kDefaults);
  EXPECT_EQ(bytes_of(cpl), hex("01000000 00000000 03010002 12341c06 c0000201 c0000202 "
                               "804d0010 10100000 00000000 00008c00"));
  EXPECT_TRUE(t3_cpl_is_control(&cpl));
}

TEST(CplBuild, AcceptRepeatsOption2) {
  const t3_tcp_tuning tuning{CPL_MAX_WINDOW, 32 * 1024, true, 3};
  const t3_tcp_path way = path(1);
  t3_cpl cpl{};
  t3_cpl_accept(&cpl, kTid, &way, &tuning);
  EXPECT_EQ(bytes_of(cpl), hex("01000000 00000000 02000045 00009c00 00009c00 c0000202 "
                               "80618012 13fff000"));
}

TEST(CplBuild, ListenAndUnlisten) {
  t3_cpl cpl{};
  t3_cpl_listen(&cpl, 0x7d80, 0, htobe16(7174), &kDefaults);
  EXPECT_EQ(bytes_of(cpl), hex("01000000 00000000 01007d80 1c060000 00000000 00000000 "
                               "00010001 00100000 00000000 00080000"));
  t3_cpl_unlisten(&cpl, 0x7d80);
  EXPECT_EQ(bytes_of(cpl), hex("01000000 00000000 09007d80 00000000"));
}

TEST(CplBuild, FrameInlineAndGathered) {
  const t3_tcp_path way = path(1);
  const Bytes data{1, 2, 3};
  t3_cpl cpl{};
  t3_cpl_tx_data(&cpl, kTid, 0x01020304, &way, &kDefaults);
  t3_cpl_tx_inline(&cpl, data.data(), data.size());
  EXPECT_EQ(bytes_of(cpl), hex("0d200000 00004500 00000003 00040000 01020304 00010001 010203"));
  EXPECT_FALSE(t3_cpl_is_control(&cpl));

  t3_cpl_tx_data(&cpl, kTid, 0x01020304, &way, &kDefaults);
  t3_cpl_tx_gather(&cpl, 0x123456000, 279);
  EXPECT_EQ(bytes_of(cpl), hex("0d300300 00004500 00000117 00040000 01020304 00010001 "
                               "00000117 00000000 00000001 23456000"));
}

TEST(CplBuild, Teardown) {
  t3_cpl cpl{};
  t3_cpl_close(&cpl, kTid);
  EXPECT_EQ(bytes_of(cpl), hex("09000000 00004500 08000045 00000000"));
  t3_cpl_abort(&cpl, kTid, 7, true);
  EXPECT_EQ(bytes_of(cpl), hex("0b000000 00004500 0a000045 00000007 01000000 00000000"));
  t3_cpl_abort_reply(&cpl, kTid);
  EXPECT_EQ(bytes_of(cpl), hex("0f000000 00004500 0b000045 00000000 00010000 00000000"));
  t3_cpl_release(&cpl, kTid);
  EXPECT_EQ(bytes_of(cpl), hex("01000000 00000000 1a000045 00000000"));
}

TEST(CplBuild, RdmaInit) {
  const t3_mpa_terms terms{true, false, false, true, 4, 8};
  t3_cpl cpl{};
  t3_cpl_rdma_init(&cpl, kTid, &terms, true, 1, 1460, 0x01020319);
  t3_rdma_init_wr& init = cpl.rdma_init;
  init.qpid = htobe32(0x20);
  init.pdid = htobe32(3);
  init.send_cqid = htobe32(5);
  init.recv_cqid = htobe32(6);
  init.rqt_offset = htobe32(0x400);
  init.rqt_entries = htobe32(16);
  init.capabilities = T3_INIT_CAPS_KERNEL;
  init.receives = htobe16(2);
  init.ring_address = htobe64(0x123470000);
  init.ring_slots = htobe32(64);
  EXPECT_EQ(bytes_of(cpl), hex("10000000 00004509 00000000 00000000 00000020 00000003 "
                               "00000005 00000006 00000400 00000010 0c1f05b4 00150002 "
                               "00000008 00000004 00000001 23470000 00000040 01020319"));
}

TEST(CplBuild, ReadyToReceive) {
  t3_cpl cpl{};
  t3_cpl_rtr(&cpl, kTid);
  EXPECT_EQ(bytes_of(cpl), hex("16000000 00004506 00000000 00000000 01000000 00000001 "
                               "00000000 00000001 00000001 00000000 00000000 00000001"));
}

TEST(CplBuild, Terminate) {
  t3_cpl cpl{};
  t3_cpl_terminate(&cpl, kTid, DDP_BOUNDS);
  EXPECT_EQ(bytes_of(cpl), hex("14000300 00004500 00000000 00000000 07000000 00000000 "
                               "00000004 00000000 11010000 00000000"));
}

TEST(CplMtu, NeverAboveTheRoutes) {
  EXPECT_EQ(t3_cpl_mtu_index(kMtus.data(), 68), 0);
  EXPECT_EQ(t3_cpl_mtu_index(kMtus.data(), 1499), 7);
  EXPECT_EQ(t3_cpl_mtu_index(kMtus.data(), 9000), 14);
  EXPECT_EQ(t3_cpl_mtu_index(kMtus.data(), 65535), 15);
  EXPECT_EQ(t3_cpl_segment_size(kMtus.data(), 0x8000), 1460);
  EXPECT_EQ(t3_cpl_segment_size(kMtus.data(), 0x8080), 1448);
  EXPECT_EQ(t3_cpl_segment_size(kMtus.data(), 0x0080), 128);
}

// Also checks that one byte less is refused.
t3_cpl_event decode(uint8_t opcode, const std::string& words) {
  const Bytes bytes = hex(words);
  t3_cpl_event event{};
  EXPECT_FALSE(t3_cpl_decode(&event, opcode, bytes.data(), bytes.size() - 1));
  EXPECT_TRUE(t3_cpl_decode(&event, opcode, bytes.data(), bytes.size()));
  return event;
}

TEST(CplParse, Established) {
  const t3_cpl_event event = decode(CPL_ACT_ESTABLISH,
                                    "50000045 12341c06 c0000201 c0000202 "
                                    "10010002 00208080 00000064 000000c8");
  EXPECT_EQ(event.id, kTid);
  EXPECT_EQ(be16toh(event.tuple.peer_port), 7174);
  EXPECT_EQ(event.established.tcp_options, 0x8080);
  EXPECT_EQ(event.established.send_sequence, 100U);
  EXPECT_EQ(event.established.receive_sequence, 200U);
}

TEST(CplParse, SynWithAndWithoutATag) {
  const std::string start = "70000045 1c061234 c0000201 c0000202 b8007d80 05b40000 000743aabbcc ";
  const t3_cpl_event tagged = decode(CPL_PASS_ACCEPT_REQ, start + "a005");
  EXPECT_EQ(tagged.syn.vlan, 5);
  EXPECT_EQ(tagged.syn.tos, 0xb8);
  EXPECT_EQ(tagged.syn.local_mac[5], 0xcc);
  EXPECT_EQ(decode(CPL_PASS_ACCEPT_REQ, start + "0fff").syn.vlan, 0);
}

TEST(CplParse, DataMustBeAsLongAsItSays) {
  const t3_cpl_event event = decode(CPL_RX_DATA, "39000045 00000003 000000c8 00000000 4d5041");
  EXPECT_EQ(event.received.length, 3);
  EXPECT_EQ(event.received.sequence, 200U);
}

TEST(CplParse, Statuses) {
  EXPECT_EQ(
      decode(CPL_ACT_OPEN_RPL, "40000045 00000000 00000000 00000000 00010002 00000014").status,
      CPL_ERR_CONN_RESET);
  EXPECT_EQ(decode(CPL_ABORT_REQ_RSS, "30000045 00000000 00230000").status, CPL_ERR_RTX_NEG_ADVICE);
  EXPECT_EQ(decode(CPL_ABORT_RPL, "0b000045 00000000 00000000").opcode, CPL_ABORT_RPL_RSS);
  EXPECT_EQ(decode(CPL_RDMA_EC_STATUS, "a5000045 00000001").status, 1);
  EXPECT_EQ(decode(CPL_RDMA_TERMINATE, "00000001 00000000 12020000").terminate_cause, 0x1202);
  EXPECT_EQ(t3_cpl_errno(CPL_ERR_KEEPALIVE_TIMEDOUT), -ETIMEDOUT);
  EXPECT_EQ(t3_cpl_errno(CPL_ERR_NONE), -EIO);
  EXPECT_EQ(t3_cpl_errno(255), -EIO);
}

}  // namespace
