// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The card as cxgb3 sees it, and the pieces beneath.
#include "tests/checks.h"

#include <set>

namespace t3emu::testbed {
namespace {

uint32_t config_word(Card& card, uint64_t offset) {
  std::array<uint8_t, 4> bytes{};
  card.read(Space::configuration, offset, bytes);
  return le32(bytes, 0);
}

std::string vpd_text(Card& card, uint32_t address, size_t size) {
  std::string text;
  for (; text.size() < size; ++address) {
    card.write(Space::configuration, 0x96,
               Data{static_cast<uint8_t>(address & 0xfc), static_cast<uint8_t>(address >> 8)});
    EXPECT_TRUE(bit(config_word(card, 0x94), 31));
    text.push_back(static_cast<char>(config_word(card, 0x98) >> (8 * (address % 4))));
  }
  return text;
}

TEST(Pci, BoardsAndTheirVpd) {
  Host one(1, {});
  Host two(2, {"board=t320"});
  EXPECT_EQ(config_word(one.card, 0), 0x00301425U);
  EXPECT_EQ(config_word(two.card, 0), 0x00311425U);
  EXPECT_EQ(vpd_text(one.card, 0xc00, 1), "\x82");
  EXPECT_EQ(vpd_text(one.card, 0xc52, 12), "020000000100");
  EXPECT_EQ(vpd_text(one.card, 0xc7c, 6), "2000  ");
  EXPECT_EQ(
      vpd_text(one.card, 0xc9c, 1) + vpd_text(one.card, 0xca1, 1) + vpd_text(two.card, 0xca1, 1),
      "404");
  EXPECT_EQ(vpd_text(one.card, 0xd00, 1) + vpd_text(one.card, 0xdff, 1), "\x91\x78");
}

TEST(Pci, CapabilitiesFollowTheInterruptSwitch) {
  const auto capabilities = [](const char* setting) {
    Host host(1, {setting});
    Data ids;
    for (uint32_t next = config_word(host.card, 0x34); next != 0;
         next = bits(config_word(host.card, next), 15, 8))
      ids.push_back(static_cast<uint8_t>(config_word(host.card, next)));
    return ids;
  };
  EXPECT_EQ(capabilities("interrupts=msix"), hex("01 05 10 03 11"));
  EXPECT_EQ(capabilities("interrupts=msi"), hex("01 05 10 03"));
  EXPECT_EQ(capabilities("interrupts=intx"), hex("01 10 03"));
}

TEST(Registers, WarmResetKeepsConfigurationAndDropsTheRest) {
  RdmaRig rig;
  rig.verbs_a.register_region(8);
  rig.connect_qps();
  rig.a.write(0x704, 0x60);
  EXPECT_EQ(rig.a.read(0x704), 0x74000064U);
  rig.a.write(0x6f0, 3);
  EXPECT_EQ(rig.a.read(0x6f0) | rig.a.read(0x714), 0U);
  EXPECT_EQ(bits(config_word(rig.a.card, 4), 15, 0), 6U);
  const Counters& counters = rig.a.card.counters();
  EXPECT_EQ(counters.live_tids + counters.live_qps + counters.live_cqs + counters.valid_tpt_entries,
            0U);
  EXPECT_EQ(rig.a.card.next_deadline(), std::nullopt);

  rig.a.bring_up();
  rig.a.set_next_hop(1, rig.b.mac);
  rig.settle();
  rig.a.messages.clear();
  rig.establish();
  EXPECT_EQ(counters.live_established, 1U);
}

TEST(Registers, MemorySizeAndBackDoorForEveryWidth) {
  for (const uint32_t size : {16, 32, 64, 128, 256, 512}) {
    RdmaRig rig({fmt::format("pmrx_size={}", size)});
    const uint32_t config = rig.a.read(0x100);
    const uint32_t width = bits(config, 9, 8);
    EXPECT_EQ((256U << bits(config, 4, 2)) * (bits(config, 6, 6) + 1) /
                  ((bits(config, 5, 5) + 1) << width),
              size);

    const uint32_t address = rig.a.read(0x594) + 32;
    rig.verbs_a.write_card_memory(address, hex("0123456789abcdef"));
    uint64_t value = 0;
    for (uint32_t part = 0; part < 1U << width; ++part) {
      rig.a.write(0x154, (address << width) + (8 * part));
      rig.a.write(0x164, 0);
      value |= (uint64_t{rig.a.read(0x15c)} << 32 | rig.a.read(0x158)) >> (part * (64 >> width));
    }
    EXPECT_EQ(value, 0x0123456789abcdefU) << size;
  }
}

TEST(Responses, WaitForCreditsAndReturnEveryDescriptor) {
  TcpRig rig;
  const unsigned before = rig.a.tx_credits[1];
  rig.a.polling = false;
  for (uint32_t index = 0; index < 1000; ++index) {
    rig.a.set_next_hop(index, rig.b.mac);
    rig.run(0);
  }
  rig.a.polling = true;
  rig.settle();
  for (uint32_t index = 0; index < 1000; ++index) ASSERT_EQ(rig.a.take(l2t_write_rpl).id(), index);
  EXPECT_EQ(rig.a.tx_credits[1] - before, 1000U);
}

TEST(Responses, GlobalEnablePausesTheQueues) {
  TcpRig rig;
  rig.a.write(0x000, 0x3952ca86);
  rig.a.set_next_hop(2, rig.b.mac);
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), Data{});
  rig.a.write(0x000, 0x3952ca87);
  rig.settle();
  EXPECT_EQ(rig.a.take_opcodes(), Data{l2t_write_rpl});
}

TEST(Interrupts, OncePerArmingAndOnlyForNewEntries) {
  TcpRig rig;
  rig.a.polling = false;
  rig.a.interrupts.clear();
  for (int count = 0; count < 2; ++count) {
    rig.a.set_next_hop(2, rig.b.mac);
    rig.settle();
  }
  EXPECT_EQ(rig.a.interrupts, std::vector<unsigned>{1});
  rig.a.write(0x008, rig.a.responses_seen);
  rig.settle();
  EXPECT_EQ(rig.a.interrupts.size(), 2U);
  rig.a.poll();
  rig.settle();
  EXPECT_EQ(rig.a.interrupts.size(), 2U);
}

TEST(Interrupts, TheErrorInterruptRepeatsUnderMsiUntilCleared) {
  for (const bool msi : {false, true}) {
    TcpRig rig({msi ? "interrupts=msi" : "interrupts=msix"});
    rig.a.interrupts.clear();
    rig.a.card.inject("fatal_error");
    rig.run(2 * millisecond);
    EXPECT_EQ(rig.a.read(0x05c), 1U << 16);
    rig.a.write(0x05c, 1U << 16);
    rig.a.write(0x6e4, rig.a.read(0x6e4));
    rig.settle();
    EXPECT_EQ(rig.a.interrupts, std::vector<unsigned>(msi ? 3 : 1, 0));
  }
}

TEST(Interrupts, LineIsHighWhileTheStatusIsNonzero) {
  TcpRig rig({"interrupts=intx"});
  rig.a.read(0x034);
  rig.a.polling = false;
  rig.a.set_next_hop(2, rig.b.mac);
  rig.settle();
  EXPECT_TRUE(rig.a.line);
  EXPECT_EQ(rig.a.read(0x034), 1U);
  EXPECT_FALSE(rig.a.line);
  rig.a.card.inject("doorbell_full");
  EXPECT_EQ(rig.a.read(0x034), 1U << 31);
  EXPECT_TRUE(rig.a.line);
}

Data tcp_frame(const TcpRig& rig, Bytes payload) {
  HeaderSpace space{};
  TcpSegment segment;
  segment.sequence = 1000;
  segment.flags = tcp_ack | tcp_psh | tcp_fin;
  segment.payload = payload;
  Envelope envelope;
  envelope.destination_mac = rig.b.mac;
  envelope.source_mac = rig.a.mac;
  Data frame = join({emit_tcp_headers(space, envelope, segment), payload});
  put_be16(frame, 50, 0x1234);  // stands for the pseudo-header sum that the stack leaves there
  return frame;
}

// Sends `frame` as a gather list of `pieces`, over as many descriptors as that takes.
void send_gathered(Host& host, Data head, const Data& frame, size_t pieces) {
  const uint64_t buffer = host.allocate(frame.size());
  put_bytes(host.ram(buffer, frame.size()), 0, frame);
  Data list(8 * ((3 * pieces + 1) / 2));
  for (size_t i = 0; i < pieces; ++i) {
    const size_t start = frame.size() * i / pieces;
    put_be32(list, (24 * (i / 2)) + (4 * (i % 2)), (frame.size() * (i + 1) / pieces) - start);
    put_be64(list, (24 * (i / 2)) + 8 + (8 * (i % 2)), buffer + start);
  }
  bool first = true;
  for (Bytes rest = list; !rest.empty(); head.clear(), first = false) {
    const Bytes part = rest.first(std::min(rest.size(), 112 - head.size()));
    rest = rest.subspan(part.size());
    const auto list_flit = static_cast<uint32_t>(1 + (head.size() / 8));
    host.fill(
        host.ethernet,
        join({words({0x03100000 | bit_if(first, 23) | bit_if(rest.empty(), 22) | list_flit << 8,
                     list_flit + static_cast<uint32_t>(part.size() / 8)}),
              head, part}));
  }
  host.doorbell(host.ethernet);
}

TEST(Ethernet, SegmentationOverSeveralDescriptorsAndTheWrap) {
  TcpRig rig;
  rig.b.write(0x304, 1U << 12);
  const Data payload = pattern(20001);
  const Data frame = tcp_frame(rig, payload);
  for (int round = 0; round < 4; ++round) {
    send_gathered(rig.a,
                  words({0x16400007, static_cast<uint32_t>(frame.size()), 0, 0x00550000 | 8960}),
                  frame, 19);
    rig.settle();
    Data received;
    ASSERT_EQ(rig.b.packets.size(), 3U);
    for (const Data& packet : std::exchange(rig.b.packets, {})) {
      EXPECT_EQ(join({Bytes(packet).subspan(2, 6)}), hex("2b50 ffff 0007"));
      const auto parsed = parse_tcp_frame(Bytes(packet).subspan(10));
      ASSERT_TRUE(parsed && parsed->checksum_good);
      EXPECT_EQ(parsed->segment.sequence, 1000 + received.size());
      received = join({received, parsed->segment.payload});
      EXPECT_EQ(parsed->segment.has(tcp_fin), received.size() == payload.size());
    }
    EXPECT_EQ(received, payload);
  }
  EXPECT_EQ(rig.a.tx_credits[2], 12U);
}

TEST(Ethernet, ImmediateFrameIsSummedPaddedAndCounted) {
  TcpRig rig;
  const Data frame = tcp_frame(rig, pattern(1));
  rig.a.send(rig.a.ethernet, join({words({0x03000000, 0, 0x0e100000, 55}), frame}));
  rig.settle();
  ASSERT_EQ(rig.b.packets.size(), 1U);
  EXPECT_EQ(rig.b.packets[0].size(), 70U);
  EXPECT_EQ(be16(rig.b.packets[0], 4), 0xffff);
  EXPECT_EQ(std::tuple(rig.a.read(0x900), rig.a.read(0x908), rig.b.read(0x93c), rig.b.read(0x944)),
            std::tuple(60U, 1U, 60U, 1U));
  EXPECT_EQ(rig.a.read(0x900), 0U);
}

TEST(Ethernet, FiltersSizeAndLink) {
  TcpRig rig({"board=t320"});
  const auto accepted = [&](unsigned port, const char* destination, size_t size = 60) {
    Data frame = hex(destination);
    frame.resize(size);
    rig.a.card.receive(port, frame);
    rig.run(0);
    return !std::exchange(rig.a.packets, {}).empty();
  };
  EXPECT_TRUE(accepted(0, "020000000100"));
  EXPECT_TRUE(accepted(1, "020000000101"));
  EXPECT_FALSE(accepted(1, "020000000100"));
  EXPECT_TRUE(accepted(0, "ffffffffffff", 9018));
  EXPECT_FALSE(accepted(0, "ffffffffffff", 9019));
  EXPECT_FALSE(accepted(0, "01005e000001"));
  rig.a.write(0x810, 4);
  rig.a.write(0x818, 1U << (38 - 32));
  EXPECT_TRUE(accepted(0, "01005e000001"));
  EXPECT_FALSE(accepted(0, "01005e000002"));
  rig.a.card.inject("link_down", "1");
  EXPECT_EQ(std::pair(rig.a.read(0x8f0), rig.a.read(0xaf0)), std::pair(0U, 1U));
  EXPECT_FALSE(accepted(1, "020000000101"));
}

TEST(Checksum, AgreesWithThePlainDefinition) {
  for (size_t size = 0; size < 9100; size += size < 200 ? 1 : 997) {
    for (const Data& data : {pattern(size, size), Data(size, 0xff)}) {
      uint64_t sum = 0;
      for (size_t at = 0; at < size; ++at) sum += at % 2 == 0 ? data[at] << 8 : data[at];
      while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
      ASSERT_EQ(Checksum().add(data).value(), static_cast<uint16_t>(~sum)) << size;
    }
  }
}

TEST(HostMemory, MapsAndUnmapsAgreeWithAByteTable) {
  constexpr size_t size = 200;
  Random random(1);
  Data backing = pattern(size);
  std::vector<bool> mapped(size);
  HostMemory memory;
  for (int round = 0; round < 3000; ++round) {
    const size_t start = random.below(size);
    const size_t count = 1 + random.below(std::min<size_t>(size - start, 40));
    const auto first = mapped.begin() + static_cast<ptrdiff_t>(start);
    const uint64_t address = UINT64_MAX - size + 1 + start;
    Data target(count);
    if (round % 3 == 0) {
      ASSERT_EQ(memory.read(address, target),
                std::all_of(first, first + static_cast<ptrdiff_t>(count), std::identity()));
      EXPECT_EQ(target[0], mapped[start] ? backing[start] : 0);
      continue;
    }
    const bool mapping = random.below(3) != 0;
    if (mapping)
      memory.map(address, MutableBytes(backing).subspan(start, count), true, true);
    else
      memory.unmap(address, count);
    std::fill_n(first, count, mapping);
  }
}

TEST(Timers, FireByDeadlineThenByStart) {
  Random random(1);
  Timers timers;
  std::deque<Timer> all;
  std::vector<size_t> fired;
  std::map<size_t, std::pair<Nanoseconds, int>> running;
  for (size_t id = 0; id < 100; ++id)
    all.emplace_back(timers, [&fired, id] { fired.push_back(id); });
  for (int round = 0; round < 1000; ++round) {
    const size_t id = random.below(all.size());
    if (random.below(3) == 0) {
      all[id].stop();
      running.erase(id);
    } else {
      running[id] = {random.below(20), round};
      all[id].restart(running[id].first);
    }
  }
  timers.set_time(20);
  timers.run(1000);
  EXPECT_EQ(fired.size(), running.size());
  EXPECT_TRUE(std::is_sorted(fired.begin(), fired.end(), [&](size_t left, size_t right) {
    return running.at(left) < running.at(right);
  }));
}

TEST(Switches, ParseValuesAndRefuseBadOnes) {
  Switches switches;
  switches.set("loss=0.5%");
  switches.set("delay=1.5ms");
  EXPECT_DOUBLE_EQ(switches.loss, 0.005);
  EXPECT_EQ(switches.delay, 1500 * microsecond);
  for (const char* bad : {"loss", "loss=1", "loss=101%", "loss=nan%", "delay=2", "delay=-1ms",
                          "delay=61s", "tcp_speedup=0", "seed=1x", "board=", "pmrx_size=17",
                          "expect=all", "expect=bad_close,nothing", "nothing=1"})
    EXPECT_THROW(switches.set(bad), std::invalid_argument) << bad;
  EXPECT_THROW(switches.set("board=t320", true), std::invalid_argument);
  EXPECT_EQ(switches.describe(), "loss=0.5% delay=1.5ms");
}

TEST(Switches, QuirksVaryWithTheSeedAndYieldToTheUser) {
  std::set<std::string> draws;
  for (int seed = 1; seed <= 20; ++seed) {
    Switches switches;
    switches.set("ring_delay=7us");
    switches.set(fmt::format("quirks={}", seed));
    EXPECT_EQ(switches.ring_delay, 7 * microsecond);
    EXPECT_FALSE(switches.hold_new_tid);
    draws.insert(switches.describe().substr(switches.describe().find(' ')));
    switches.set("quirks=0");
    EXPECT_EQ(switches.describe(), "ring_delay=7us");
  }
  EXPECT_EQ(draws.size(), 20U);
}

TEST(Switches, RestoringUndoesAllButWhatIsTolerated) {
  Switches first;
  first.set("delay=1ms");
  Switches switches = first;
  for (const char* setting : {"delay=0", "ring_delay=7us", "allow=bad_close", "allow=bad_abort"})
    switches.set(setting);
  switches.restore(first);
  EXPECT_EQ(switches.describe(), "allow=bad_close,bad_abort delay=1ms");
  for (int seed = 1; seed <= 20; ++seed) {
    for (Switches* each : {&first, &switches}) each->set(fmt::format("quirks={}", seed));
    EXPECT_EQ(switches.ring_delay, first.ring_delay);
  }
}

}  // namespace
}  // namespace t3emu::testbed
