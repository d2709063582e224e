// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Anything from the wire. A peer must never cause a violation, nor write where it may only read.
#include "fuzz/input.h"

namespace t3emu::testbed {
namespace {

std::vector<Data> ulpdus_for(const Region& open, const Region& guarded) {
  const auto where = [](const Region& region) {
    return words({region.stag, bits(region.address, 63, 32), bits(region.address, 31, 0)});
  };
  return {join({hex("c140"), where(open), pattern(40)}),
          join({hex("c140"), where(guarded), pattern(40)}),
          join({hex("c142"), where(open), pattern(40)}),
          join({hex("4143"), words({0, 0, 1, 0}), pattern(40)}),
          join({hex("0143"), words({0, 0, 1, 40}), pattern(40)}),
          join({hex("4146"), words({open.stag, 0, 2, 0})}),
          join({hex("4141"), words({0, 1, 1, 0}), where(open), words({3000}), where(open)}),
          join({hex("4147"), words({0, 2, 1, 0}), pattern(60)})};
}

// A segment near the connection's sequence numbers, with good checksums.
Data make_segment(Input& input, const RdmaPair& pair) {
  Envelope envelope;
  envelope.destination_mac = pair.b.mac;
  envelope.source = {.address = pair.a.ip,
                     .port = static_cast<uint16_t>(20000 + (input.byte() / 250))};
  envelope.destination = {.address = pair.b.ip, .port = Pair::server_port};
  const Data payload = input.bytes(input.byte() % 64);
  TcpSegment segment;
  segment.sequence = pair.qa.end.next_sent + input.byte() - 64;
  segment.acknowledged = pair.qa.end.next_received + input.byte() - 16;
  segment.flags = input.byte() ^ tcp_ack;
  segment.window = input.byte();
  segment.mss = input.byte();
  segment.sack_count = input.byte() % 3;
  segment.sacks.fill(
      {.begin = segment.acknowledged + input.byte(), .end = segment.acknowledged + 300});
  segment.payload = payload;
  HeaderSpace space{};
  return join({emit_tcp_headers(space, envelope, segment), payload});
}

void fuzz_wire(Input& input) {
  RdmaPair pair({}, {fmt::format("quirks={}", input.byte() % 8)});
  const Region open = pair.verbs_b.register_region(4096);
  const Region guarded = pair.verbs_b.register_region(4096, 0xe);
  const std::vector<Data> ulpdus = ulpdus_for(open, guarded);
  pair.qb.mpa = 0x08 | (input.byte() % 8);
  pair.qb.post(receive_wr({open.part(0, 60), open.part(100, 60)}));
  pair.qb.post(receive_wr({open.whole()}));
  pair.connect_responder(pair.qa, pair.qb);
  pair.qb.post(read_wr(open.part(0, 40), {.stag = 0x100}));
  pair.qb.post(send_wr(1, {open.whole()}));

  while (!input.empty()) {
    const uint8_t choice = input.byte() % 8;
    if (choice < 3)
      pair.qa.end.tx_data(fpdu(input.mutation(ulpdus)), false);
    else if (choice == 3)
      pair.qa.end.tx_data(input.bytes(input.byte()), false);
    else if (choice == 4)
      pair.b.card.receive(0, input.mutation({make_segment(input, pair)}));
    else if (choice < 7)
      pair.b.card.receive(0, make_segment(input, pair));
    else
      pair.b.card.receive(0, join({pair.b.mac, input.bytes(input.byte())}));
    advance(pair, Nanoseconds{1} << (input.byte() % 36));
  }
  require(pair.b.violations().empty(), "the peer caused a violation");
  require(guarded.contents() == Data(4096), "the peer wrote where it may only read");
}

}  // namespace
}  // namespace t3emu::testbed

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  t3emu::testbed::Input input(data, size);
  t3emu::testbed::fuzz_wire(input);
  return 0;
}
