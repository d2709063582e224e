// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Anything from the host: work requests on every queue, card memory and registers. The card may
// report violations, but must survive them, and must not make the card at the other end report one.
#include "fuzz/input.h"

namespace t3emu::testbed {
namespace {

std::vector<Data> ring_requests(const Region& local, const Region& spare, const Region& remote) {
  return {send_wr(1, {local.part(0, 100), local.part(200, 3000)}),
          inline_send_wr(2, pattern(20)),
          write_wr(3, {local.whole()}, remote.whole(), signalled | read_fence),
          read_wr(spare.whole(), remote.whole(), true),
          read_wr(local.whole(), remote.whole()),
          receive_wr({local.whole()}),
          receive_wr({{.stag = local.stag, .length = 100}}),
          fast_register_wr(4, spare),
          invalidate_wr(5, spare.stag, local_fence),
          words({0x18c00100, 6, 0, 0, 0x0103, local.stag, spare.stag, 100, 1,
                 bits(local.address, 31, 0), 0, 0})};
}

std::vector<Data> queue_requests(const RdmaPair& pair, const Region& local) {
  const uint32_t tid = pair.qa.end.tid;
  const TcpOptions& options = pair.options;
  const auto cpl = [tid](uint32_t carrier, uint32_t opcode, Bytes rest) {
    return join({words({carrier << 24, tid << 8, opcode << 24 | tid}), rest});
  };
  const Data tcp =
      hex("020000000200 020000000100 0800 45000030 00000000 40060000 c0000201 c0000202 00010002 "
          "00000000 00000000 50100000 00000000 0102030405060708");
  return {
      pair.qa.init_request(true),
      words({0x16000000, tid << 8, 0, 0, 0x01000000, 1, 0, 1, 1, 0, 0, 1}),
      words({0x14000300, tid << 8, 0, 0, 0x07000000, 0, 4, 0, 0, 0}),
      words({0x0d300300, tid << 8, 8, 0, pair.qa.end.next_sent, 0, 8, 0, 1,
             bits(local.address, 31, 0)}),
      words({0x1b000300, 0, 0, 0, 8, 0, 0, 0, 0, 0x00fff703, 0, 0, 0, 0}),
      cpl(0x09, 0x08, Data(4)),
      cpl(0x0b, 0x0a, Data(12)),
      cpl(0x0f, 0x0b, Data(12)),
      cpl(0x01, 0x1a, Data(4)),
      cpl(0x01, 0x0d, words({20})),
      cpl(0x01, 0x05, words({0, 0, 0x3ff80, 0, 0})),
      cpl(0x01, 0x12, words({1, 0, 0})),
      cpl(0x01, 0x03,
          words({1U << 16 | Pair::server_port, pair.a.ip, pair.b.ip, options.high, options.low, 0,
                 options.third})),
      words({0x01000000, 0, 0x01000000 | Host::first_stid, 1U << 16, 0, 0, 0, 0, 0, 0x00080000}),
      words({0x01000000, 0, 0x09000000 | Host::first_stid, 0}),
      join({words({0x03000000, 0, 0x0e400000, 62}), tcp}),
      join({words({0x03000000, 0, 0x16000000, 62, 0, 0x00550003}), tcp})};
}

void fuzz_requests(Input& input) {
  RdmaPair pair({fmt::format("quirks={}", input.byte() % 8)}, {});
  Host& host = pair.a;
  const Region local = pair.verbs_a.register_region(4096);
  const Region spare = pair.verbs_a.allocate_region(1);
  const Region remote = pair.verbs_b.register_region(4096);
  const uint8_t setup = input.byte();
  pair.qa.capabilities = bit(setup, 0) ? 0x1f : 0x07;
  pair.qa.ready_to_receive = setup > 240;
  pair.qb.post(receive_wr({remote.whole()}));
  pair.connect_responder(pair.qa, pair.qb);
  if (setup % 8 < 6) pair.qa.init(true);
  host.polling = false;  // the card may be told to write over the host's own rings
  const std::vector<Data> for_ring = ring_requests(local, spare, remote);
  const std::vector<Data> for_queues = queue_requests(pair, local);
  const std::array queues{&host.offload, &host.offload, &host.control, &host.ethernet};

  while (!input.empty()) {
    const uint8_t choice = input.byte() % 12;
    if (choice < queues.size()) {
      host.send(*queues.at(choice), input.mutation(for_queues));
    } else if (choice == 4) {
      pair.verbs_a.write_entry(
          spare.stag, input.mutation({Verbs::entry_for(spare), words({0xffa00003, 1U << 26})}),
          false);
    } else if (choice == 5) {
      // Half of them go to the doorbell and context registers.
      const uint32_t offset = input.word() & 0x1ffc;
      host.write(bit(offset, 12) ? offset % 0x40 : offset, input.word());
    } else if (choice == 6) {
      pair.qb.post(send_wr(1, {remote.part(0, input.byte())}));
    } else {
      pair.qa.post(input.mutation(for_ring));
    }
    advance(pair, Nanoseconds{1} << (input.byte() % 36));
  }
  require(pair.b.violations().empty(), "the other card reported a violation");
}

}  // namespace
}  // namespace t3emu::testbed

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  t3emu::testbed::Input input(data, size);
  t3emu::testbed::fuzz_requests(input);
  return 0;
}
