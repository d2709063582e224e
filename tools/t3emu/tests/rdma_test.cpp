// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Two cards back to back in RDMA mode.
#include "tests/checks.h"

namespace t3emu::testbed {
namespace {

// Moves `size` bytes each by send, write and read, in both directions at once, and checks them.
void exchange_data(RdmaRig& rig, uint32_t size) {
  struct Side {
    Qp& qp;
    Region source, received, written, fetched;
  };
  const auto prepare = [&](Verbs& verbs, Qp& qp, uint64_t seed) {
    const Side side{qp, verbs.register_region(size), verbs.register_region(size),
                    verbs.register_region(size), verbs.register_region(size)};
    side.source.store(pattern(size, seed));
    qp.post(receive_wr(
        {side.received.part(0, size / 3), side.received.part(size / 3, size - (size / 3))}));
    return side;
  };
  const std::array sides{prepare(rig.verbs_a, rig.qa, 1), prepare(rig.verbs_b, rig.qb, 2)};
  rig.connect_qps();
  for (size_t i = 0; i < 2; ++i) {
    const Side& own = sides.at(i);
    own.qp.post(read_wr(own.fetched.whole(), sides.at(1 - i).source.whole()));
    own.qp.post(write_wr(1, {own.source.whole()}, sides.at(1 - i).written.whole()));
    own.qp.post(
        send_wr(2, {own.source.part(0, 1), own.source.part(1, 0), own.source.part(1, size - 1)}));
  }
  rig.run_until([&] { return rig.a.card.counters().cqes == 4 && rig.b.card.counters().cqes == 4; });
  for (size_t i = 0; i < 2; ++i) {
    const Side& own = sides.at(i);
    const Data expected = sides.at(1 - i).source.contents();
    EXPECT_TRUE(own.received.contents() == expected && own.written.contents() == expected &&
                own.fetched.contents() == expected);
    EXPECT_EQ(own.qp.receive_cq.poll().at(0).length, size);
  }
}

TEST(Transfer, EverySizeAndFraming) {
  for (const uint32_t size : {1U, 2U, 1423U, 1424U, 1425U, 4097U, 1000000U}) {
    for (const uint8_t mpa : {0x08, 0x0c, 0x0b, 0x0f}) {
      SCOPED_TRACE(fmt::format("{} bytes, MPA {:#x}", size, mpa));
      RdmaRig rig;
      rig.qa.mpa = rig.qb.mpa = mpa;
      exchange_data(rig, size);
      EXPECT_EQ(rig.a.card.counters().tcp_retransmissions, 0U);
    }
  }
}

TEST(Transfer, JumboFramesThroughAWindowOfOneKibibyte) {
  RdmaRig rig;
  rig.options = {.high = 0xe0410010, .low = 1 << 12};
  exchange_data(rig, 100000);
}

TEST(Transfer, UnderEveryDrawOfQuirks) {
  for (int seed = 1; seed <= 30; ++seed) {
    RdmaRig rig({fmt::format("quirks={}", seed)});
    SCOPED_TRACE(rig.a.card.switches().describe());
    exchange_data(rig, 100000);
  }
}

TEST(Transfer, ManyQpsShareANarrowWireEvenly) {
  RdmaRig rig;
  const Region source = rig.verbs_a.register_region(1 << 20);
  const Region sink = rig.verbs_b.register_region(1 << 20);
  std::vector<Qp> senders;
  for (int count = 0; count < 16; ++count) {
    Qp receiver = rig.verbs_b.create_qp();
    rig.connect_qps(senders.emplace_back(rig.verbs_a.create_qp()), receiver);
  }
  rig.a.wire_capacity = 4;
  uint64_t bytes_at_first_completion = 0;
  rig.tap = [&](const Host&, Data&) {
    if (rig.b.card.counters().rdma_writes_placed == 0)
      bytes_at_first_completion = rig.b.card.counters().rdma_bytes_received;
    return true;
  };
  for (Qp& sender : senders) sender.post(write_wr(1, {source.whole()}, sink.whole()));
  rig.settle();
  EXPECT_EQ(rig.b.card.counters().rdma_writes_placed, 16U);
  EXPECT_GT(bytes_at_first_completion, 8U << 20);
}

struct Fault {
  const char* setting;
  uint64_t Counters::* counter;
};

TEST(BadWire, DataSurvivesEachFaultBriskly) {
  for (const Fault fault :
       {Fault{"loss=2%", &Counters::wire_lost}, Fault{"reorder=10%", &Counters::wire_reordered},
        Fault{"duplicate=10%", &Counters::wire_duplicated},
        Fault{"corrupt=2%", &Counters::tcp_bad_checksums}}) {
    for (const char* sack : {"tcp_sack=on", "tcp_sack=off"}) {
      SCOPED_TRACE(fmt::format("{} {}", fault.setting, sack));
      RdmaRig rig({fault.setting, sack, "delay=50us"});
      exchange_data(rig, 2 << 20);
      EXPECT_GT(rig.a.card.counters().*fault.counter, 20U);
      EXPECT_LE(rig.a.card.counters().tcp_timeouts, 2U);
    }
  }
}

TEST(BadWire, DataAndTheCloseSurviveAllFaultsAtOnce) {
  for (int seed = 1; seed <= 25; ++seed) {
    SCOPED_TRACE(seed);
    RdmaRig rig({fmt::format("seed={}", seed), "loss=5%", "reorder=5%", "duplicate=5%",
                 "corrupt=5%", "impair=both", "hold_tuple=on",
                 seed % 2 == 0 ? "tcp_sack=on" : "tcp_sack=off"});
    exchange_data(rig, 200000);
    rig.qa.end.close();
    rig.qb.end.close();
    rig.run_until([&] {
      return rig.a.card.counters().live_established + rig.b.card.counters().live_established == 0;
    });
    EXPECT_EQ(
        rig.a.card.counters().tcp_established_resets + rig.b.card.counters().tcp_established_resets,
        0U);
  }
}

TEST(BadWire, AFrameIsDamagedOnlyOnce) {
  TcpRig rig({"corrupt=100%", "impair=both"});
  for (uint16_t port = 1; port <= 100; ++port) rig.connect(port);
  rig.settle();
  EXPECT_EQ(rig.a.card.counters().wire_corrupted, 100U);
  EXPECT_EQ(rig.b.card.counters().wire_corrupted, 0U);
}

TEST(BadWire, TheSeedDecidesTheFaults) {
  const auto losses = [](const char* seed) {
    RdmaRig rig({"loss=3%", seed});
    exchange_data(rig, 500000);
    return std::pair(rig.a.card.counters().wire_lost, rig.now);
  };
  EXPECT_EQ(losses("seed=7"), losses("seed=7"));
  EXPECT_NE(losses("seed=7"), losses("seed=8"));
}

const Data empty_read = read_wr({.stag = 0x100}, {.stag = 0x100});

Data empty_write(uint8_t flags) { return write_wr(7, {}, {.stag = 0x100}, flags); }

TEST(Ordering, LaterWorkOvertakesAReadUnlessFenced) {
  RdmaRig rig;
  rig.connect_qps();
  rig.qa.post(empty_read);
  rig.qa.post(empty_write(signalled));
  rig.qa.post(empty_write(0));
  rig.qa.post(empty_write(signalled | read_fence));
  rig.settle();
  const auto completions = rig.qa.send_cq.poll();
  ASSERT_EQ(kinds(completions), (Kinds{"SQ 0 0x00", "RQ 2 0x00", "SQ 0 0x00"}));
  EXPECT_EQ(completions[0].first, 7U);
  EXPECT_EQ(completions[1].first, 0x100U);
  EXPECT_EQ(rig.a.card.counters().rdma_reads_overtaken, 1U);
}

TEST(Ordering, OrdHoldsTheRingAndTheReceivesBehind) {
  for (const bool overtake : {false, true}) {
    RdmaRig rig({"read_delay=10ms", overtake ? "receives_overtake=on" : "receives_overtake=off"});
    rig.qa.ord = rig.qb.ird = 2;
    rig.connect_qps();
    for (int count = 0; count < 3; ++count) rig.qa.post(empty_read);
    rig.qa.post(receive_wr({}));
    rig.run(millisecond);
    EXPECT_EQ(rig.a.card.counters().rdma_reads, 2U);
    EXPECT_EQ(rig.a.card.counters().rdma_receives_posted, overtake ? 1U : 0U);
    rig.settle();
    EXPECT_EQ(rig.qa.send_cq.poll().size(), 3U);
  }
}

TEST(Ordering, SendsCanCompleteOnTheAcknowledgement) {
  RdmaRig rig({"send_completion=ack", "delay=10ms"});
  rig.connect_qps();
  rig.qa.post(empty_write(signalled));
  rig.run(15 * millisecond);
  EXPECT_EQ(rig.qa.send_cq.poll().size(), 0U);
  rig.settle();
  EXPECT_EQ(rig.qa.send_cq.poll().size(), 1U);
}

TEST(Ordering, ALateDoorbellDoesNotHideAReceive) {
  RdmaRig rig({}, {"ring_delay=50ms"});
  rig.connect_qps();
  rig.qb.post(receive_wr({}));
  rig.qa.post(send_wr(1, {}));
  rig.run(5 * millisecond);
  EXPECT_EQ(kinds(rig.qb.receive_cq.poll()), Kinds{"RQ 3 0x00"});
}

TEST(ReadyToReceive, HoldsBothSidesUntilTheRead) {
  RdmaRig rig;
  rig.qa.ready_to_receive = rig.qb.ready_to_receive = true;
  rig.qa.post(empty_write(signalled));
  rig.qb.post(empty_write(signalled));
  rig.connect_qps();
  rig.settle();
  EXPECT_EQ(rig.a.card.counters().fpdus_sent + rig.b.card.counters().fpdus_sent, 0U);
  rig.qa.send_ready_to_receive();
  rig.settle();
  const auto completions = rig.qa.send_cq.poll();
  ASSERT_EQ(kinds(completions), (Kinds{"SQ 0 0x00", "RQ 2 0x00"}));
  EXPECT_EQ(completions[1].first, 1U);
  EXPECT_EQ(kinds(rig.qb.send_cq.poll()), Kinds{"SQ 0 0x00"});
  EXPECT_EQ(rig.a.take_opcodes(), Data{});
}

TEST(ReadyToReceive, WithoutItAnEarlyResponderBreaksTheStream) {
  RdmaRig rig({"ring_delay=10ms"});
  rig.qb.post(empty_write(0));
  rig.connect_responder(rig.qa, rig.qb);
  rig.settle();
  rig.qa.init(true);
  rig.settle();
  rig.a.take(rx_data);
  EXPECT_EQ(rig.verbs_a.take_event().status, 0x12U);
}

TEST(RdmaInit, IsAcknowledgedOnlyWithAnnouncedReceives) {
  RdmaRig rig;
  rig.qa.post(receive_wr({}));
  rig.qb.post(receive_wr({}));
  rig.qb.announced = 1;
  rig.connect_qps();
  EXPECT_EQ(rig.a.take_opcodes(), Data{});
  EXPECT_EQ(rig.b.take_opcodes(), Data{tx_dma_ack});
  EXPECT_EQ(rig.a.card.counters().rdma_receives_posted, 1U);
}

TEST(Arming, OneEventPerArmingAndSolicitedOnlyWaits) {
  RdmaRig rig;
  rig.connect_qps();
  const auto events_for = [&](uint8_t operation) {
    rig.qb.post(receive_wr({}));
    rig.qa.post(send_wr(1, {}, 0, operation));
    rig.settle();
    return rig.b.take_opcodes().size();
  };
  EXPECT_EQ(events_for(5), 0U);
  EXPECT_EQ(rig.qb.receive_cq.arm(true), 1U);
  EXPECT_EQ(events_for(3), 0U);
  EXPECT_EQ(events_for(5), 1U);
  EXPECT_EQ(events_for(5), 0U);
  rig.qb.receive_cq.arm();
  rig.qb.receive_cq.arm(true);
  EXPECT_EQ(events_for(3), 1U);
}

TEST(Arming, AnEntryBehindTheIndexGivesNoEvent) {
  RdmaRig rig({"cqe_delay=10ms"});
  rig.connect_qps();
  rig.qa.post(empty_write(signalled));
  rig.run(millisecond);
  EXPECT_EQ(rig.qa.send_cq.arm(), 1U);
  EXPECT_EQ(rig.qa.send_cq.poll().size(), 0U);
  rig.settle();
  EXPECT_EQ(rig.qa.send_cq.poll().size(), 1U);
  EXPECT_EQ(rig.a.take_opcodes(), Data{});
  EXPECT_EQ(rig.a.card.counters().cqes_behind_arm, 1U);
}

TEST(Arming, NoEntryLandsAfterItsCqIsDestroyed) {
  RdmaRig rig({"cqe_delay=10ms"});
  rig.connect_qps();
  rig.qa.post(empty_write(signalled));
  rig.run(millisecond);
  rig.a.write_context(0x10080000 | rig.qa.send_cq.id, {0, 0, 0x20000000, 0});
  rig.a.card.memory().unmap(rig.qa.send_cq.address, 4096);
  rig.settle();
  EXPECT_EQ(rig.a.card.counters().live_cqs, 1U);
}

TEST(Memory, AReceiveOutlivesItsRegionButAWriteDoesNot) {
  RdmaRig rig;
  const Region region = rig.verbs_b.register_region(8);
  rig.qb.post(receive_wr({region.whole()}));
  rig.connect_qps();
  rig.verbs_b.write_entry(region.stag, Data(32));
  rig.qa.post(inline_send_wr(1, pattern(8)));
  rig.qa.post(write_wr(2, {rig.verbs_a.register_region(8).whole()}, region.whole()));
  rig.settle();
  EXPECT_EQ(region.contents(), pattern(8));
  EXPECT_EQ(rig.verbs_b.take_event().kind(), "RQ 0 0x01");
}

TEST(Memory, RegistrationThroughTheControlQpIsAnAssumption) {
  RdmaRig rig;
  rig.qa.capabilities = 0x1f;
  const Region source = rig.verbs_b.register_region(4096);
  Region sink = rig.verbs_a.allocate_region(1);
  rig.connect_qps();
  for (const bool by_request : {true, false, true}) {
    sink.stag ^= by_request ? 1 : 2;
    source.store(pattern(4096, sink.stag));
    if (by_request)
      rig.qa.post(fast_register_wr(1, sink));
    else
      rig.verbs_a.write_entry(sink.stag, Verbs::entry_for(sink));
    rig.qa.post(read_wr(sink.whole(), source.whole(), true));
    rig.settle();
    EXPECT_EQ(sink.contents(), source.contents());
  }
  const Counters& counters = rig.a.card.counters();
  EXPECT_EQ(std::tuple(counters.assumed_registrations, counters.assumed_invalidations,
                       counters.rdma_invalidations),
            std::tuple(1U, 1U, 3U));
}

TEST(Memory, Stag0IsAHostAddressOnKernelQpsOnly) {
  RdmaRig rig;
  rig.qa.capabilities = 0x1f;
  const Region here = rig.verbs_a.register_region(100);
  const Region there = rig.verbs_b.register_region(100);
  here.store(pattern(100));
  rig.connect_qps();
  rig.qa.post(write_wr(1, {{.stag = 0, .length = 100, .offset = here.address}}, there.whole()));
  rig.settle();
  EXPECT_EQ(there.contents(), pattern(100));
  rig.qb.post(write_wr(9, {{.stag = 0, .length = 100, .offset = there.address}}, here.whole()));
  rig.settle();
  const Completion error = rig.verbs_b.take_event();
  EXPECT_EQ(error.kind(), "SQ 0 0x01");
  EXPECT_EQ(error.first, 9U);
}

TEST(Errors, EachProtectionCheckHasItsStatus) {
  struct Case {
    uint32_t status;
    uint32_t access;
    uint32_t pdid;
    uint32_t stag_change;
    uint64_t offset_change;
  };
  for (const Case& each :
       {Case{1, 0xf, test_pd, 1, 0}, Case{1, 0xf, test_pd, 0x7fff0000, 0}, Case{2, 0xf, 4, 0, 0},
        Case{4, 0xc, test_pd, 0, 0}, Case{6, 0xf, test_pd, 0, 1},
        Case{6, 0xf, test_pd, 0, 1ULL << 40}, Case{5, 0xf, test_pd, 0, 0}}) {
    for (const bool reading : {false, true}) {
      RdmaRig rig;
      const Region local = rig.verbs_a.register_region(64);
      const Region region = rig.verbs_b.register_region(64, each.access, each.pdid);
      const Segment remote{
          .stag = region.stag ^ each.stag_change,
          .offset = each.status == 5 ? UINT64_MAX - 8 : region.address + each.offset_change};
      local.store(pattern(64));
      rig.connect_qps();
      rig.qa.post(reading ? read_wr(local.whole(), remote) : write_wr(1, {local.whole()}, remote));
      rig.settle();
      EXPECT_EQ(rig.verbs_b.take_event().kind(),
                fmt::format("{} {:#04x}", reading ? "SQ 2" : "RQ 0", each.status));
      EXPECT_EQ(region.contents(), Data(64));
      EXPECT_EQ(rig.b.card.counters().fpdus_sent + rig.b.card.counters().cqes, 0U);
    }
  }
}

TEST(Errors, EachFaultOfAPeerHasItsStatus) {
  const Data read_body = hex("00000100 0000000000000000 00000000 00000100 0000000000000000");
  const auto read_request = [&](uint32_t msn, uint32_t offset) {
    return fpdu(join({hex("4141"), words({0, 1, msn, offset}), read_body}));
  };
  const Data good_send = fpdu(hex("4143 00000000 00000000 00000001 00000000"));
  Data bad_crc = good_send;
  bad_crc.back() ^= 1U;
  const std::vector<std::pair<Data, std::string>> cases{
      {bad_crc, "RQ 3 0x10"},
      {fpdu(hex("4143 0000")), "RQ 3 0x12"},
      {fpdu({}), "RQ 3 0x12"},
      {join({good_send, fpdu(hex("4143 00000000 00000000 00000002 00000000"))}), "RQ 3 0x13"},
      {fpdu(hex("4243 00000000 00000000 00000001 00000000")), "RQ 3 0x14"},
      {fpdu(hex("4183 00000000 00000000 00000001 00000000")), "RQ 3 0x15"},
      {fpdu(hex("414c 00000000 00000000 00000001 00000000")), "RQ 3 0x16"},
      {fpdu(hex("c142 00000100 0000000000000000")), "RQ 2 0x16"},
      {fpdu(hex("4143 00000000 00000001 00000001 00000000")), "RQ 3 0x17"},
      {fpdu(hex("4143 00000000 00000000 00000002 00000000")), "RQ 3 0x18"},
      {fpdu(hex("4140 00000000 00000000 00000001 00000000")), "RQ 0 0x19"},
      {read_request(1, 4), "SQ 2 0x1a"},
      {join({read_request(1, 0), read_request(2, 0)}), "SQ 2 0x1d"},
      {fpdu(hex("4143 00000000 00000000 00000001 00000000 ff")), "RQ 3 0x06"},
      {fpdu(hex("4144 00000500 00000000 00000001 00000000")), "RQ 4 0x01"},
      {fpdu(hex("c140 00000000 0000000100000000 ff")), "RQ 0 0x01"},
  };
  for (const auto& [bytes, kind] : cases) {
    RdmaRig rig;
    rig.qb.ird = 1;
    rig.qb.capabilities = 0x1f;
    rig.qb.post(receive_wr({}));
    rig.connect_responder(rig.qa, rig.qb);
    rig.qa.end.tx_data(join({bytes, bad_crc}), false);
    rig.settle();
    EXPECT_EQ(rig.verbs_b.take_event().kind(), kind);
    EXPECT_EQ(rig.b.take_opcodes(), Data{}) << kind;
  }
}

TEST(Errors, OnlyFourBitsOfTheMsnAreChecked) {
  RdmaRig rig;
  rig.qb.post(receive_wr({}));
  rig.connect_responder(rig.qa, rig.qb);
  rig.qa.end.tx_data(fpdu(hex("4143 00000000 00000000 00000021 00000000")), false);
  rig.settle();
  EXPECT_EQ(rig.qb.receive_cq.poll().at(0).second, 0x21U);
}

TEST(Errors, WrongMarker) {
  RdmaRig rig;
  rig.qb.mpa = 0x09;
  rig.connect_responder(rig.qa, rig.qb);
  rig.qa.end.tx_data(join({hex("00000008"), fpdu(hex("c140 00000100 0000000000000000"))}), false);
  rig.settle();
  EXPECT_EQ(rig.verbs_b.take_event().kind(), "RQ 0 0x11");
}

TEST(Errors, InjectedCrcEndsInATerminateAndACleanClose) {
  RdmaRig rig({"error_cqes=on"});
  rig.connect_qps();
  rig.a.card.inject("bad_crc", "1");
  rig.qa.post(empty_write(0));
  rig.qa.post(empty_write(0));
  rig.settle();
  EXPECT_EQ(rig.b.card.counters().rdma_writes_placed, 1U);
  EXPECT_EQ(rig.verbs_b.take_event().kind(), "RQ 0 0x10");
  EXPECT_EQ(kinds(rig.qb.receive_cq.poll()), Kinds{"RQ 0 0x10"});
  rig.qb.terminate(0x2002);
  rig.qb.end.close();
  rig.settle();
  const Message message = rig.a.take(rdma_terminate);
  EXPECT_EQ(bits(be32(message.header, 4), 27, 8), rig.qa.end.tid);
  EXPECT_EQ(join({Bytes(message.body).first(12)}), hex("00000001 00000000 20020000"));
  EXPECT_EQ(rig.verbs_a.take_event().kind(), "RQ 7 0x00");
  rig.qa.end.close();
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), (Data{peer_close, rdma_ec_status, close_con_rpl}));
  EXPECT_EQ(rig.b.take_opcodes(), (Data{notification, rdma_ec_status, close_con_rpl, peer_close}));
  EXPECT_EQ(rig.a.card.counters().live_qps, 0U);
}

TEST(Errors, ALongTerminateIsCut) {
  RdmaRig rig;
  rig.connect_responder(rig.qa, rig.qb);
  rig.qa.end.tx_data(fpdu(join({hex("4147 00000000 00000002 00000001 00000000"), pattern(1000)})),
                     false);
  rig.settle();
  EXPECT_EQ(rig.b.take(rdma_terminate).body.size(), 60U);
}

TEST(Close, DrainsThePostedWorkOrCutsItOff) {
  for (const bool drains : {true, false}) {
    RdmaRig rig({drains ? "close_drains=on" : "close_drains=off", "ring_delay=50ms"});
    const Region source = rig.verbs_a.register_region(1 << 20);
    const Region sink = rig.verbs_b.register_region(1 << 20);
    rig.connect_qps();
    rig.qa.post(write_wr(1, {source.whole()}, sink.whole()));
    rig.qa.end.close();
    rig.settle();
    EXPECT_EQ(rig.a.take(rdma_ec_status).body[7], drains ? 0 : 1);
    EXPECT_EQ(rig.b.card.counters().rdma_writes_placed, drains ? 1U : 0U);
    EXPECT_EQ(rig.b.take_opcodes(), Data{peer_close});

    rig.qa.post(empty_write(signalled));
    rig.qa.post(receive_wr({}));
    rig.qb.post(send_wr(1, {}));
    rig.settle();
    EXPECT_EQ(kinds(rig.qa.receive_cq.poll()), Kinds{"RQ 3 0x00"});
    EXPECT_EQ(rig.qa.send_cq.poll().size(), drains ? 1U : 0U);
  }
}

TEST(Injection, DroppedDoorbellStrandsWorkUntilItIsRungAgain) {
  RdmaRig rig;
  rig.connect_qps();
  rig.a.card.inject("doorbell_drop", "1");
  rig.a.write(0x05c, 0xffffffff);
  rig.qa.post(empty_write(signalled));
  rig.settle();
  EXPECT_EQ(rig.a.read(0x05c), 1U << 10);
  EXPECT_EQ(rig.qa.send_cq.poll().size(), 0U);
  rig.a.doorbell(rig.qa.ring);
  rig.settle();
  EXPECT_EQ(rig.qa.send_cq.poll().size(), 1U);
}

TEST(Injection, AnIncomingSendDoesNotMakeUpForADroppedDoorbell) {
  RdmaRig rig;
  rig.connect_qps();
  rig.settle();
  rig.b.card.set("doorbell_loss=100%");
  rig.qb.post(receive_wr({}));
  rig.qa.post(send_wr(1, {}));
  rig.settle();
  EXPECT_EQ(rig.verbs_b.take_event().kind(), "RQ 3 0x13");
}

TEST(Injection, AHangLosesOnlyTheEntriesOfACqThatIsDestroyed) {
  RdmaRig rig({"cqe_delay=10ms"});
  rig.qa.post(receive_wr({}));
  rig.connect_qps();
  rig.qa.post(empty_write(signalled));
  rig.run(millisecond);
  rig.qb.post(send_wr(1, {}, 0));
  rig.run(millisecond);
  rig.a.card.inject("hang");
  rig.a.write_context(0x10080000 | rig.qa.receive_cq.id, {0, 0, 0x20000000, 0});
  rig.a.card.inject("resume");
  rig.settle();
  EXPECT_EQ(rig.qa.send_cq.poll().size(), 1U);
  EXPECT_EQ(rig.qa.receive_cq.poll().size(), 0U);
}

TEST(Injection, WorkGoesOnAfterAHangOrALostLink) {
  for (const auto& [fault, cure] :
       {std::pair("hang", "resume"), std::pair("link_down", "link_up")}) {
    RdmaRig rig({"delay=1ms"});
    const Region source = rig.verbs_a.register_region(1 << 20);
    const Region sink = rig.verbs_b.register_region(1 << 20);
    source.store(pattern(1 << 20));
    rig.connect_qps();
    rig.qa.post(write_wr(1, {source.whole()}, sink.whole()));
    rig.run(2 * millisecond);
    rig.a.card.inject(fault);
    rig.run(second);
    EXPECT_EQ(rig.qa.send_cq.poll().size(), 0U);
    rig.a.card.inject(cure);
    rig.run(5 * second);
    EXPECT_TRUE(sink.contents() == source.contents()) << fault;
  }
}

TEST(Injection, StalledOffloadQueueKeepsItsRequests) {
  TcpRig rig;
  auto [active, passive] = rig.establish();
  rig.a.card.inject("stall_offload");
  active.tx_data(pattern(8));
  rig.a.set_next_hop(2, rig.b.mac);
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), Data{l2t_write_rpl});
  rig.a.card.inject("resume");
  rig.settle();
  EXPECT_EQ(passive.take_data(), pattern(8));
}

}  // namespace
}  // namespace t3emu::testbed
