// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The TCP offload engine as a driver sees it.
#include "tests/checks.h"

namespace t3emu::testbed {
namespace {

// What the historical driver panics or hangs without.

TEST(DriverRule, MessagesAndEventsComeInCausalOrder) {
  RdmaRig rig({"cqe_delay=5ms"});
  rig.qb.post(receive_wr({}));
  rig.connect_qps();
  rig.qb.receive_cq.arm();
  rig.qa.post(send_wr(1, {}));
  rig.qa.end.close();
  rig.run_until([&] { return !rig.b.messages.empty(); });
  EXPECT_EQ(kinds(rig.qb.receive_cq.poll()), Kinds{"RQ 3 0x00"});
  rig.settle();
  EXPECT_EQ(rig.b.take_opcodes(), (Data{notification, peer_close}));
}

TEST(DriverRule, EstablishComesFirstAndEachCloseMessageOnce) {
  TcpRig rig({"duplicate=100%"});
  rig.listen();
  rig.settle();
  rig.connect(1000);
  rig.settle();
  rig.b.take(pass_open_rpl);
  // Without the handshake's ACK, the first that b hears is data.
  rig.tap = [&](const Host& sender, Data&) { return &sender == &rig.b; };
  rig.accept(rig.b.take(pass_accept_req).id());
  rig.settle();
  rig.tap = nullptr;
  End active = rig.end_from(rig.a, rig.a.take(act_establish));
  active.tx_data(pattern(8), false);
  active.close();
  rig.settle();
  const End passive = rig.end_from(rig.b, rig.b.take(pass_establish));
  EXPECT_EQ(rig.b.take_opcodes(), (Data{rx_data, peer_close}));
  EXPECT_EQ(rig.a.take_opcodes(), Data{close_con_rpl});
  passive.close();
  rig.settle();
  EXPECT_EQ(rig.b.take_opcodes(), Data{close_con_rpl});
  EXPECT_EQ(rig.a.take_opcodes(), Data{peer_close});
}

TEST(DriverRule, NothingFollowsTheLastMessageButRepliesToALateAbort) {
  TcpRig rig;
  auto [active, passive] = rig.establish();
  active.close();
  passive.close();
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), (Data{peer_close, close_con_rpl}));
  active.tx_data(pattern(8));
  active.close();
  rig.run(9000 * second);
  EXPECT_EQ(rig.a.take_opcodes(), Data{});
  active.abort();
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), (Data{abort_rpl_rss, abort_rpl_rss}));
}

TEST(DriverRule, CrossedAbortKeepsThePairsTogether) {
  TcpRig rig({"abort_gap=10ms"});
  auto [active, passive] = rig.establish();
  active.abort();
  rig.run(millisecond);
  rig.b.take(abort_req_rss);
  passive.abort();
  rig.settle();
  EXPECT_EQ(rig.b.take_opcodes(), (Data{abort_req_rss, abort_rpl_rss, abort_rpl_rss}));
  const Nanoseconds first = rig.a.take(abort_rpl_rss).time;
  EXPECT_EQ(rig.a.take(abort_rpl_rss).time - first, 10 * millisecond);
}

TEST(DriverRule, NoNotificationOnceTheAbortIsFetched) {
  TcpRig rig({"hold_tuple=on"});
  auto [active, passive] = rig.establish();
  active.abort();
  passive.abort();
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), (Data{abort_rpl_rss, abort_rpl_rss}));
  EXPECT_EQ(rig.b.take_opcodes(), (Data{abort_rpl_rss, abort_rpl_rss}));
}

TEST(DriverRule, BadCloseStatusOnlyDuringACloseAndNoTerminateAfterAnAbort) {
  RdmaRig rig({"read_delay=1s"});
  rig.connect_qps();
  rig.qa.post(read_wr({.stag = 0x100}, {.stag = 0x100}));
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), Data{});
  rig.qa.end.close();
  rig.settle();
  EXPECT_EQ(rig.a.take(rdma_ec_status).body[7], 1);
  rig.qa.end.abort();
  rig.qa.terminate(0);
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), (Data{close_con_rpl, abort_rpl_rss, abort_rpl_rss}));
}

TEST(DriverRule, NewTidIsHeldOnlyOnRequest) {
  for (const bool held : {false, true}) {
    TcpRig rig({held ? "hold_new_tid=on" : "seed=1"});
    auto [active, passive] = rig.establish();
    passive.tx_data(pattern(8), false);
    rig.settle();
    EXPECT_EQ(rig.a.take_opcodes(), held ? Data{} : Data{rx_data});
    active.tx_data(pattern(8));
    rig.settle();
    EXPECT_EQ(rig.a.take_opcodes(), held ? (Data{rx_data, tx_dma_ack}) : Data{tx_dma_ack});
  }
}

TEST(DriverRule, ControlQueueGoesBeforeTheOffloadQueue) {
  for (const bool first : {true, false}) {
    TcpRig rig({"control_queue_delay=10ms", first ? "control_first=on" : "control_first=off"});
    auto [active, passive] = rig.establish();
    rig.a.set_next_hop(2, rig.b.mac);
    active.tx_data(pattern(8));
    rig.settle();
    EXPECT_EQ(rig.a.take_opcodes(),
              first ? (Data{l2t_write_rpl, tx_dma_ack}) : (Data{tx_dma_ack, l2t_write_rpl}));
  }
}

TEST(DriverRule, MessagesForAFreeTidAreDroppedQuietly) {
  TcpRig rig;
  End nobody{.host = &rig.a, .tid = 77};
  nobody.tx_data(pattern(8));
  nobody.return_credits(8);
  nobody.close();
  nobody.abort_reply();
  rig.a.send_cpl(0x05, 77, words({0, 0, 1, 0, 0}));
  rig.a.send_cpl(0x05, 77, words({1U << 31, 0, 1, 0, 0}));
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), Data{set_tcb_rpl});
}

TEST(Open, SynAndEstablishCarryTheNegotiation) {
  TcpRig rig({}, {"tcp_timestamps=off"});
  rig.a.set_next_hop(1, rig.b.mac, 0, 5);
  rig.b.set_next_hop(1, rig.a.mac, 0, 5);
  rig.listen();
  rig.settle();
  EXPECT_EQ(rig.b.messages.back().body[23], 0);
  rig.a.messages.clear();
  rig.b.messages.clear();
  rig.options = {.high = 0xe04d0010, .low = 0x10100000};
  rig.connect(1000);
  rig.settle();

  const Message syn = rig.b.take(pass_accept_req);
  EXPECT_EQ(join({Bytes(syn.body).subspan(4, 34)}),
            join({words({Pair::server_port << 16 | 1000, rig.b.ip, rig.a.ip,
                         0x10000000 | Host::first_stid, 8960U << 16 | 0x03c0}),
                  rig.b.mac, hex("0005"), rig.a.mac}));
  EXPECT_EQ(rig.b.card.counters().frames_sent, 0U);
  rig.options = {};
  rig.accept(syn.id());
  rig.settle();
  const Message active = rig.a.take(act_establish);
  const Message passive = rig.b.take(pass_establish);
  EXPECT_EQ(bits(be32(active.body, 16), 23, 0), Pair::atid);
  EXPECT_EQ(be16(active.body, 22), 0x8360);
  EXPECT_EQ(be32(active.body, 24), be32(syn.body, 40) + 1);
  EXPECT_EQ(be32(active.body, 24), be32(passive.body, 28));
  EXPECT_EQ(be32(active.body, 28), be32(passive.body, 24));
}

TEST(Open, FailuresHaveTheirStatus) {
  TcpRig rig({"max_tids=2"});
  const auto outcome = [&](uint16_t port) {
    rig.connect(port);
    rig.run_until([&] { return !rig.a.messages.empty(); });
    const Message reply = rig.a.take(act_open_rpl);
    EXPECT_EQ(be32(reply.body, 16), Pair::atid);
    return reply.body[23];
  };
  rig.establish();
  EXPECT_EQ(outcome(20000), 22);  // the four-tuple exists
  rig.options.high += 0x10;
  EXPECT_EQ(outcome(1), 23);  // no L2 entry
  rig.options = {};
  rig.tap = drop_all;
  EXPECT_EQ(outcome(1), 30);  // time-out
  EXPECT_EQ(rig.a.card.counters().tcp_retransmissions, 6U);
  EXPECT_EQ(outcome(1), 3);  // the failed one's TID is not released yet
}

TEST(Open, RefusedSynIsReportedAnewOrReset) {
  TcpRig rig;
  rig.listen();
  rig.settle();
  rig.b.take(pass_open_rpl);
  rig.connect(1000);
  rig.settle();
  End{.host = &rig.b, .tid = rig.b.take(pass_accept_req).id()}.release();
  rig.run(4 * second);
  rig.b.card.set("reset_refused_syn=on");
  End{.host = &rig.b, .tid = rig.b.take(pass_accept_req).id()}.release();
  rig.settle();
  EXPECT_EQ(rig.a.take(act_open_rpl).body[23], 20);
  EXPECT_EQ(rig.b.card.counters().live_tids, 0U);
}

TEST(Listener, ExactBeatsWildcardAndAClosedOneLeavesSynsToTheHost) {
  TcpRig rig;
  rig.listen(Host::first_stid);
  rig.listen(Host::first_stid + 1, rig.b.ip);
  rig.listen(Host::first_stid + 2, rig.b.ip);
  rig.settle();
  for (const int status : {0, 0, 22}) EXPECT_EQ(rig.b.take(pass_open_rpl).body[23], status);
  for (const uint32_t stid : {Host::first_stid + 1, Host::first_stid}) {
    rig.connect(static_cast<uint16_t>(stid));
    rig.settle();
    EXPECT_EQ(bits(be32(rig.b.take(pass_accept_req).body, 16), 23, 0), stid);
    rig.b.send_cpl(0x09, stid, words({0}));
    rig.settle();
    EXPECT_EQ(rig.b.take(close_listsrv_rpl).body[7], 0);
  }
  rig.connect(1000);
  rig.settle();
  EXPECT_EQ(rig.b.take_opcodes(), Data{});
  EXPECT_EQ(rig.b.packets.size(), 1U);
  EXPECT_EQ(rig.b.card.counters().live_listeners, 0U);
}

TEST(Streaming, WindowClosesUntilCreditsReturn) {
  TcpRig rig;
  rig.options.low = 4 << 12;
  auto [active, passive] = rig.establish();
  const Data data = pattern(10000);
  active.tx_data(data, false);
  rig.run(900 * second);
  Data received = passive.take_data();
  EXPECT_EQ(received.size(), 4096U);
  for (int round = 0; round < 2; ++round) {
    passive.return_credits(4096);
    rig.settle();
    received = join({received, passive.take_data()});
  }
  EXPECT_EQ(received, data);
  EXPECT_EQ(rig.a.take_opcodes(), Data{});
}

TEST(Streaming, AcknowledgementCanWaitForThePeer) {
  TcpRig rig({"tx_ack=ack", "zero_credit_acks=on", "delay=10ms", "rx_data_split=7"});
  auto [active, passive] = rig.establish();
  active.tx_data(pattern(20));
  rig.run(15 * millisecond);
  EXPECT_EQ(rig.a.take_opcodes(), Data{});
  rig.settle();
  EXPECT_EQ(be16(rig.a.take(tx_dma_ack).body, 4), 0);
  EXPECT_EQ(be16(rig.a.take(tx_dma_ack).body, 4), 1);
  EXPECT_EQ(rig.b.messages.size(), 3U);
  EXPECT_EQ(passive.take_data(), pattern(20));
}

TEST(Abort, TidIsReusedOnlyAfterBothReleaseAndReply) {
  TcpRig rig({"buffered_messages=on"});
  auto [active, passive] = rig.establish();
  active.abort();
  rig.settle();
  for (int copy = 0; copy < 2; ++copy) {
    const Message message = rig.b.take(abort_req_rss);
    EXPECT_EQ(message.body[9], 20);
    EXPECT_FALSE(message.buffered);
  }
  passive.release();
  rig.settle();
  EXPECT_EQ(rig.b.card.counters().live_tids, 1U);
  passive.abort_reply();
  rig.settle();
  EXPECT_EQ(rig.b.card.counters().live_tids, 0U);
}

TEST(Tids, AreReusedOldestOrNewestFirst) {
  for (const bool newest : {false, true}) {
    TcpRig rig({newest ? "tid_order=newest" : "tid_order=oldest"});
    rig.a.write(0x714, 3);
    rig.establish().first.release();
    rig.establish().first.release();
    for (const uint32_t tid : newest ? std::array{0U, 1U, 2U} : std::array{2U, 0U, 1U})
      EXPECT_EQ(rig.establish().first.tid, tid);
    rig.connect(1);
    rig.settle();
    EXPECT_EQ(rig.a.take(act_open_rpl).body[23], 3);  // the TCAM is full
  }
}

// The statuses of the abort notifications until the connection is dead.
Data statuses_until_dead(TcpRig& rig) {
  rig.tap = drop_all;
  rig.run_until([&] { return rig.a.card.counters().live_established == 0; }, 9000 * second);
  Data statuses;
  while (!rig.a.messages.empty()) statuses.push_back(rig.a.take(abort_req_rss).body[9]);
  return statuses;
}

TEST(Timeout, RetransmissionGivesAdviceAndThenAborts) {
  TcpRig rig({"tcp_speedup=100"});
  rig.establish().first.tx_data(pattern(8), false);
  EXPECT_EQ(statuses_until_dead(rig), join({Data(12, 35), Data{31, 31}}));
  EXPECT_LT(rig.now, 7 * second);
}

TEST(Timeout, AdviceCanComeOnlyOnce) {
  TcpRig rig({"tcp_speedup=100", "repeat_advice=off"});
  rig.establish().first.tx_data(pattern(8), false);
  EXPECT_EQ(statuses_until_dead(rig), (Data{35, 31, 31}));
}

TEST(Timeout, KeepaliveSparesALivePeerAndNoticesADeadOne) {
  TcpRig rig;
  rig.establish();
  rig.run(30000 * second);
  EXPECT_EQ(statuses_until_dead(rig), (Data{34, 34}));
}

TEST(Timeout, FinWait2) {
  TcpRig rig;
  rig.establish().first.close();
  rig.settle();
  rig.a.take(close_con_rpl);
  EXPECT_EQ(statuses_until_dead(rig), (Data{33, 33}));
}

TEST(Timeout, Persist) {
  TcpRig rig;
  rig.options.low = 1 << 12;
  rig.establish().first.tx_data(pattern(2000), false);
  rig.settle();
  EXPECT_EQ(statuses_until_dead(rig), join({Data(5, 36), Data{32, 32}}));
}

TEST(Scale, TenThousandConnectionsOpenAndCloseWithNothingLeft) {
  constexpr uint64_t count = 10000;
  TcpRig rig({"tid_order=random"});
  std::vector<std::pair<End, End>> ends;
  while (ends.size() < count) ends.push_back(rig.establish());
  EXPECT_EQ(rig.b.card.counters().live_established, count);
  rig.b.write(0x450, 35);
  EXPECT_EQ(rig.b.read(0x454), count);  // tcpCurrEstab
  for (const auto& [active, passive] : ends) {
    active.close();
    passive.close();
    rig.run(0);
    active.release();
    passive.release();
  }
  rig.settle();
  EXPECT_EQ(rig.a.messages.size(), 2 * count);
  EXPECT_EQ(rig.a.card.counters().live_tids + rig.b.card.counters().live_tids, 0U);
  EXPECT_EQ(rig.a.card.next_deadline(), std::nullopt);
}

}  // namespace
}  // namespace t3emu::testbed
