// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Requests and completions given byte for byte, as the historical driver and real cards made them.
#include "rdma/mpa.h"
#include "tests/checks.h"

namespace t3emu::testbed {
namespace {

constexpr uint32_t example_tid = 0x45;
constexpr uint64_t example_start = 0x7f0000001234;
const std::vector<std::string> plain{"junk=off", "cqe_jitter=0", "tcp_timestamps=off",
                                     "board=t320"};

RingRequest decoded(const Data& bytes) {
  Descriptor slot{};
  put_bytes(slot, 0, bytes);
  return RingRequest(slot);
}

const Data start_control_qp =
    hex("1bc00000 81000007 00000000 00000000 00000008 00000000 00000000 00000000"
        "03000000 00fff703 88008400 00000012 34580100 00000010");
const Data write_pbl =
    hex("1cc00100 80fff70b 00000000 00000000 30700008 20000009 00000001 80000000"
        "00000001 80003000 00000001 80006000 00000001 80009000 00000001 8000c000"
        "00000000 00000000 00000000 00000000 00000000 00000000");
const Data write_tpt =
    hex("1cc00100 80fff707 00000000 01000000 30500012 10000005 ffc00003 f4000000"
        "00000020 00004000 00007f00 00001234 00000000 00000001");
const Data gathered_send =
    hex("14c00500 80000008 05000000 00000000 06000000 00abcd01 00000120 00000002"
        "000012ff 00000100 00007f00 00002300 000012ff 00000020 00007f00 00003000");
const Data inline_send = hex(
    "14c00100 80000005 00000000 00000000 03000000 00000000 00000005 00000000 68656c6c 6f000000");
const Data address_receive = hex(
    "17c00100 8000000d 00000000 00000000 00000000 00000001 000012ff 00000100 00007f00 00002300");
const Data translated_receive = join({hex("17c00100 8000000d 00000000 00000000 00000000 00000001 "
                                          "000012ff 00000100 00000000 00000300"),
                                      Data(48), hex("00000021 00000000 00000000 00000000")});
const Data stag0_receive =
    join({hex("17c00100 8000000d 00000000 00000000 0f0f0000 00000002 00000000 00000400"
              "00000001 ffff0000 00000000 00001000 00000002 00001000"),
          Data(32), hex("00000060 00000062 00000000 00000000")});
const Data fast_register =
    hex("19c00000 80000007 06000000 00000000 00001201 00001800 00000001 80000200"
        "0200010d 00000000 00000001 80000000 00000001 80005000");
const Data rdma_init = hex(
    "10000000 00004509 00000000 00000000 00000020 00000003 00000005 00000006"
    "00000400 00000010 0c1f05b4 00150002 00000008 00000004 00000001 23470000 00000040 01020319");
const Data fast_register_entry =
    hex("ff800003 04000000 00000040 00000000 00000000 00000000 00000000 00000002");

// Host a is set up as in the examples, on TID 0x45 of port 1. Host b streams, so it sees a's bytes
// as they are.
class Example : public testing::Test, public TcpRig {
 protected:
  Example() : TcpRig(plain) {
    a.write_context(0x10080000, {0x00010000, 0, 0xe0000000, 0});
    a.fill(a.control, start_control_qp);
    a.doorbell(a.control);
    a.write_context(0x10080005, {0x01000000, 0x00123460, 0x20000000, 0x0001ffff});
    a.write_context(0x10080006, {0x01000000, 0x00123461, 0x20000000, 0x0001ffff});
    a.fill(control_qp, write_pbl);
    a.fill(control_qp, write_tpt);
    a.doorbell(control_qp);
    settle();
  }

  void write_entry(uint32_t index, const Data& entry) {
    a.fill(control_qp,
           join({words({0x1cc00000, 0x00fff707, 0, 0, 0x30500000 + index, 0x10000005}), entry}));
    a.doorbell(control_qp);
  }

  void connect_with(const Data& first, const Data& second, uint8_t capabilities = 0x1f) {
    a.set_next_hop(1, {2, 0, 0, 0, 2, 1}, 1);
    b.set_next_hop(1, {2, 0, 0, 0, 1, 1}, 1);
    options.high |= 1U << 15;
    settle();
    a.messages.clear();
    b.messages.clear();
    while (local.tid != example_tid) std::tie(local, peer) = establish();
    local.tx_data(pattern(20), false);
    peer.tx_data(pattern(20), false);
    settle();
    local.take_data();
    peer.take_data();

    a.fill(ring, first);
    a.fill(ring, second);
    Data init = rdma_init;
    init[41] = capabilities;
    put_be32(init, 68, local.next_received);
    a.send(a.offload, init);
    settle();
    EXPECT_EQ(be16(a.take(tx_dma_ack).body, 4), 1);
    a.send(a.offload, hex("16000000 00004506 00000000 00000000 01000000 00000001 00000000 00000001 "
                          "00000001 00000000 00000000 00000001"));
    EXPECT_EQ(sent(), fpdu(hex("4141 00000000 00000001 00000001 00000000 00000001 0000000000000001 "
                               "00000000 00000001 0000000000000001")));
  }

  void post(const Data& slot) {
    a.fill(ring, slot);
    a.doorbell(ring);
  }

  Data sent() {
    settle();
    return peer.take_data();
  }

  void arrive(const Data& ulpdu) {
    peer.tx_data(fpdu(ulpdu), false);
    settle();
  }

  static Data send_header(uint32_t msn) { return join({hex("4143"), words({0, 0, msn, 0})}); }
  Data send_cqe(uint64_t index) { return a.copy_of(0x123460000 + (16 * index), 16); }
  Data receive_cqe(uint64_t index) { return a.copy_of(0x123461000 + (16 * index), 16); }

  Ring control_qp{.id = 65527, .address = 0x123458000, .slots = 256};
  Ring ring{.id = 0x20, .address = 0x123470000, .slots = 64};
  End local;
  End peer;
};

TEST_F(Example, RegistrationIsReportedAndStored) {
  EXPECT_EQ(a.take(notification).body, hex("0fff701d 00000000 00000000 00000000"));
  const Message second = a.take(notification);
  EXPECT_EQ(join({second.header, second.body}),
            hex("80000000 00000000 0fff701d 00000000 00000000 01000000"));

  Data entry;
  for (uint32_t address = 0x0a000240; address < 0x0a000260; address += 8) {
    a.write(0x154, address);
    a.write(0x164, 0);
    entry = join({entry, words({a.read(0x15c), a.read(0x158)})});
  }
  EXPECT_EQ(entry, join({Bytes(write_tpt).subspan(0x18)}));
  EXPECT_EQ(a.card.counters().valid_tpt_entries, 1U);
}

TEST_F(Example, SendsReachTheWireAndComplete) {
  connect_with(translated_receive, stag0_receive);
  put_bytes(a.ram(0x180003300, 0x100), 0, pattern(0x100, 1));
  put_bytes(a.ram(0x180006000, 0x20), 0, pattern(0x20, 2));
  a.write(0x00c, 0x20080005);
  post(gathered_send);
  EXPECT_EQ(sent(), fpdu(join({hex("4146 00abcd01 00000000 00000001 00000000"), pattern(0x100, 1),
                               pattern(0x20, 2)})));
  EXPECT_EQ(send_cqe(0), hex("00020416 00000000 05000000 00000000"));
  const Message event = a.take(notification);
  EXPECT_EQ(join({event.header, event.body}),
            hex("80000000 00000005 00020416 00000000 05000000 00000000"));

  post(inline_send);
  EXPECT_EQ(sent(), fpdu(join({send_header(2), hex("68656c6c6f")})));
}

TEST_F(Example, WriteAndReadOnTheSecondPass) {
  connect_with(translated_receive, stag0_receive);
  while (ring.produced < 64) post(write_wr(0, {}, {.stag = 0x100}, 0));
  sent();
  put_bytes(a.ram(0x180003300, 0x100), 0, pattern(0x100));
  post(
      hex("11c00000 00000007 21000000 00000000 00000000 005678ff 11223344 55667788 00000100 "
          "00000001 000012ff 00000100 00007f00 00002300"));
  EXPECT_EQ(sent(), fpdu(join({hex("c140 005678ff 1122334455667788"), pattern(0x100)})));
  post(
      hex("16c00000 00000006 22000000 00000000 01000000 005678ff 11223344 55667788 000012ff "
          "00000100 00007f00 00002300"));
  EXPECT_EQ(sent(), fpdu(hex("4141 00000000 00000001 00000002 00000000 000012ff 00007f0000002300 "
                             "00000100 005678ff 1122334455667788")));
  EXPECT_EQ(a.card.counters().cqes, 0U);
}

TEST_F(Example, AddressFormReceive) {
  connect_with(address_receive, address_receive, 0x07);
  arrive(join({send_header(1), pattern(0x100)}));
  EXPECT_EQ(a.copy_of(0x180003300, 0x100), pattern(0x100));
}

TEST_F(Example, TranslatedAndStag0Receives) {
  connect_with(translated_receive, stag0_receive);
  const Data message = pattern(0x1400, 2);
  arrive(join({send_header(1), pattern(0x100)}));
  arrive(join({send_header(2), message}));
  EXPECT_EQ(a.copy_of(0x180003300, 0x100), pattern(0x100));
  EXPECT_EQ(join({a.ram(0x1ffff0000, 0x400), a.ram(0x200001000, 0x1000)}), message);
  EXPECT_EQ(receive_cqe(1), hex("00020403 00001400 00000000 00000002"));
}

TEST_F(Example, FastRegisterThenRemoteInvalidation) {
  connect_with(stag0_receive, stag0_receive);
  write_entry(0x12, fast_register_entry);
  settle();
  post(fast_register);
  settle();
  const Data data = pattern(0x1800);
  arrive(join({hex("c140 00001201 0000000180000200"), data}));
  EXPECT_EQ(join({a.ram(0x180000200, 0xe00), a.ram(0x180005000, 0xa00)}), data);
  arrive(join({hex("4144 00001201 00000000 00000001 00000000"), pattern(0x120)}));
  EXPECT_EQ(receive_cqe(0), hex("00020404 00000120 00001201 00000001"));
  EXPECT_EQ(a.card.counters().valid_tpt_entries, 0U);
}

TEST_F(Example, FencedInvalidationWaitsForTheRead) {
  connect_with(stag0_receive, stag0_receive);
  write_entry(0x12, fast_register_entry);
  settle();
  post(fast_register);
  post(hex("1ac01100 80000003 07000000 00000000 00001201 00000000"));
  settle();
  EXPECT_EQ(a.card.counters().valid_tpt_entries, 1U);
  arrive(hex("c142 00000001 0000000000000001"));
  EXPECT_EQ(send_cqe(1), hex("0002041b 00000000 07000000 00000000"));
  EXPECT_EQ(a.card.counters().valid_tpt_entries, 0U);
}

TEST_F(Example, BoundWindowTakesAWrite) {
  connect_with(translated_receive, stag0_receive);
  write_entry(0x12, Data(32));
  write_entry(0x12, hex("ffc00003 f6000000 00000020 00004000 00007f00 00001234 00000000 00000001"));
  write_entry(0x13, hex("ffa00003 04000000 1e400000 00000000 00000000 00000000 00000000 00000000"));
  settle();
  post(
      hex("18c00100 80000006 08000000 00000000 00000103 000012ff 000013ff 00000100 00007f00 "
          "00002300 00000021 00000000"));
  settle();
  EXPECT_EQ(send_cqe(0), hex("00020419 00000000 08000000 00000000"));
  arrive(join({hex("c140 000013ff 00007f0000002300"), pattern(0x100)}));
  EXPECT_EQ(a.copy_of(0x180003300, 0x100), pattern(0x100));

  post(invalidate_wr(9, 0x12ff));
  settle();
  EXPECT_EQ(Completion(a.take(notification).body).kind(), "SQ 11 0x08");
}

TEST_F(Example, ReadyToReceiveResponseOnTheSecondPass) {
  connect_with(translated_receive, stag0_receive);
  for (uint32_t count = 0; count < 256; ++count) {
    post(write_wr(count, {}, {.stag = 0x100}));
    run(0);
  }
  arrive(hex("c142 00000001 0000000000000001"));
  EXPECT_EQ(send_cqe(0), hex("00020002 00000000 00000001 00000000"));
}

TEST_F(Example, ErrorAndItsTerminate) {
  connect_with(translated_receive, stag0_receive);
  arrive(join(
      {hex("c140 000012ff"), words({0x7f00, bits(example_start, 31, 0) + 0x4000}), pattern(1)}));
  EXPECT_EQ(be32(a.take(notification).body, 0), 0x000200c0U);
  EXPECT_EQ(sent(), Data{});

  a.send(a.offload, hex("14000300 00004500 00000000 00000000 07000000 00000000 00000004 00000000 "
                        "11010000 00000000"));
  EXPECT_EQ(sent(), fpdu(hex("4147 00000000 00000002 00000001 00000000 11010000")));
  EXPECT_EQ(Completion(a.take(notification).body).kind(), "SQ 7 0x00");
  EXPECT_EQ(a.card.counters().cqes, 0U);
}

TEST(ExampleDecoding, RdmaInit) {
  const RdmaInit init(rdma_init);
  EXPECT_EQ(init.defect(), "");
  EXPECT_EQ(std::tuple(init.qpid, init.pdid, init.send_cq, init.receive_cq),
            std::tuple(0x20U, 3U, 5U, 6U));
  EXPECT_EQ(std::tuple(init.rqt_offset, init.rqt_entries, init.ord, init.ird),
            std::tuple(0x400U, 16U, 8U, 4U));
  EXPECT_TRUE(init.crc() && init.privileged() && init.initiator() && init.ready_to_receive());
  EXPECT_FALSE(init.receive_markers() || init.transmit_markers());
  EXPECT_EQ(std::tuple(init.channel(), init.segment_size, init.posted_receives),
            std::tuple(1U, 1460, 2));
  EXPECT_EQ(std::tuple(init.ring_address, init.ring_slots, init.first_sequence),
            std::tuple(0x123470000U, 64U, 0x01020319U));
}

TEST(ExampleDecoding, KernelFormsAreRefusedOnTheWrongKindOfQp) {
  EXPECT_EQ(decoded(fast_register).defect(true), "");
  EXPECT_NE(decoded(fast_register).defect(false), "");
  EXPECT_EQ(decoded(address_receive).defect(false), "");
  EXPECT_NE(decoded(address_receive).defect(true), "");
}

Data framed(MpaEncoder& encoder, const Data& ulpdu) {
  Buffer buffer = MpaEncoder::allocate(ulpdu.size());
  put_bytes(MpaEncoder::ulpdu_in(buffer), 0, ulpdu);
  buffer = encoder.seal(std::move(buffer));
  return join({buffer.bytes()});
}

TEST(Rfc5044, FirstFpduBeginsWithAMarker) {
  MpaEncoder encoder(true, true);
  const Data ulpdu = join({hex("4143 00000000 00000000 00000001 00000000"), Data(24)});
  EXPECT_EQ(framed(encoder, ulpdu), join({hex("00000000 002a"), ulpdu, hex("52239983")}));
}

TEST(Rfc5044, MarkerInsideTheSecondFpdu) {
  MpaEncoder encoder(true, true);
  const Data header = hex("4143 00000000 00000000 00000002 00000000");
  ASSERT_EQ(framed(encoder, Data(482)).size(), 0x1ecU);
  EXPECT_EQ(framed(encoder, join({header, Data(24)})),
            join({hex("002a"), header, hex("00000014"), Data(24), hex("84925898")}));
}

TEST(Mpa, AnyStreamCutAnywhereDecodesToItsUlpdus) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    MpaEncoder encoder(bit(seed, 0), bit(seed, 1));
    MpaDecoder decoder(bit(seed, 0), bit(seed, 1));
    std::vector<Data> ulpdus;
    Data stream;
    for (int count = 0; count < 60; ++count) {
      const size_t segment_size = 128 + random.below(1400);
      const size_t longest = encoder.longest_ulpdu(segment_size);
      ulpdus.push_back(pattern(count % 2 == 0 ? longest : random.below(longest), random.next()));
      const Data bytes = framed(encoder, ulpdus.back());
      ASSERT_LE(bytes.size(), segment_size);
      stream = join({stream, bytes});
    }
    std::vector<Data> decoded_ulpdus;
    for (Bytes rest = stream; !rest.empty();) {
      Bytes piece =
          rest.first(std::min<size_t>(rest.size(), 1 + random.below(seed < 8 ? 7 : 3000)));
      rest = rest.subspan(piece.size());
      while (const auto frame = decoder.next(piece)) {
        ASSERT_EQ(frame->status, Status::success) << "seed " << seed;
        decoded_ulpdus.push_back(join({frame->ulpdu}));
      }
    }
    ASSERT_EQ(decoded_ulpdus, ulpdus) << "seed " << seed;
  }
}

}  // namespace
}  // namespace t3emu::testbed
