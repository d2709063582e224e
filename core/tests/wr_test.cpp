// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Work requests, TPT entries and CQEs, against worked examples of the card's formats.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

extern "C" {
#include "core/cq.h"
#include "core/mem.h"
}

namespace {

// Memory order, four bytes to a group.
std::string hex(const void* data, size_t size) {
  std::string text;
  for (size_t i = 0; i < size; i++) {
    const uint8_t byte = static_cast<const uint8_t*>(data)[i];
    if (i > 0 && i % 4 == 0) text += ' ';
    text += "0123456789abcdef"[byte >> 4];
    text += "0123456789abcdef"[byte & 15];
  }
  return text;
}

template <typename T>
std::string hex(const T& object) {
  return hex(&object, sizeof(object));
}

std::string zeros(int groups) {
  std::string text;
  for (int i = 0; i < groups; i++) text += " 00000000";
  return text;
}

// The examples show cookies, which the card never interprets, on a little-endian host.
uint32_t cookie(uint32_t count) { return htole32(count); }

constexpr uint64_t kBuffer = 0x7f0000002300;
constexpr t3_host_sge kSegment{kBuffer, 0x100, 0x12ff};
constexpr t3_mapping kRegion{0x7f0000001234, 0x4000, 0x12ff, 5, 12, 0xf};

class Example : public testing::Test {
 protected:
  void SetUp() override { t3_wq_init(&wq_, 0x20, ring_.data(), ring_.size()); }

  t3_slot* slot() const { return wq_.next; }

  std::string publish(uint32_t flits, uint32_t count = 0, uint32_t tid = 0) {
    t3_slot* built = slot();
    built->header.cookie[tid == 0 ? 0 : 1] = cookie(count);
    t3_wq_publish(&wq_, built, flits | FIELD_PREP(T3_WR_TID, tid));
    const bool first_lap = (be32toh(built->header.length) & T3_WR_GENERATION) != 0;
    EXPECT_EQ(hex(&built->reserved, 8), first_lap ? "00000000 00000001" : "00000000 00000000");
    return hex(built, size_t{flits} * T3_FLIT_BYTES);
  }

  static uint32_t gather(t3_payload* payload, const std::vector<t3_host_sge>& list,
                         bool is_inline = false) {
    uint32_t length = 0;
    return t3_put_payload(payload, list.data(), list.size(), is_inline, &length);
  }

  std::array<t3_slot, 64> ring_{};
  t3_wq wq_{};
};

TEST_F(Example, ControlQpStart) {
  t3_modify_qp_wr wr;
  t3_build_ctrl_qp_start(&wr, 0x123458000);
  // cxgb3 adds SOP, EOP and the second word.
  EXPECT_EQ(hex(wr), "1b000000" + zeros(3) + " 00000008" + zeros(3) +
                         " 03000000 00fff703 88008400 00000012 34580100 00000010");
  t3_build_ctrl_qp_stop(&wr);
  EXPECT_EQ(hex(wr),
            "1b000300" + zeros(3) + " 00000008" + zeros(3) + " 00000000 00fff703" + zeros(4));
}

TEST_F(Example, RegisteringARegion) {
  std::array<__be64, 5> pages{};
  for (size_t i = 0; i < pages.size(); i++) pages[i] = htobe64(0x180000000 + i * 0x3000);
  EXPECT_EQ(publish(t3_build_mem_write(slot(), T3_WR_COMPLETION, 0x0e000100, pages.data(), 40), 0,
                    T3_CTRL_QPID),
            "1cc00100 80fff70b 00000000 00000000 30700008 20000009 00000001 80000000 "
            "00000001 80003000 00000001 80006000 00000001 80009000 00000001 8000c000" +
                zeros(6));

  const t3_stag_home home{3, 0x20, 5};
  t3_tpt_entry entry;
  t3_build_tpt(&entry, &home, &kRegion);
  EXPECT_EQ(publish(t3_build_mem_write(slot(), T3_WR_COMPLETION, 0x0a000240, &entry, 32), 1,
                    T3_CTRL_QPID),
            "1cc00100 80fff707 00000000 01000000 30500012 10000005 ffc00003 f4000000 "
            "00000020 00004000 00007f00 00001234 00000000 00000001");
}

TEST_F(Example, NewFastRegisterRegion) {
  const t3_stag_home home{3, 0x40, 10};
  t3_tpt_entry entry;
  t3_build_tpt_invalid(&entry, &home, 0x12ff);
  EXPECT_EQ(hex(entry), "ff800003 04000000 00000040" + zeros(4) + " 00000002");
}

TEST_F(Example, Sends) {
  uint32_t flits = t3_build_send(slot(), T3_WR_COMPLETION | T3_WR_SOLICITED, true, 0xabcd01);
  flits += gather(&slot()->send.payload, {kSegment, {0x7f0000003000, 0x20, 0x12ff}});
  EXPECT_EQ(publish(flits, 5),
            "14c00500 80000008 05000000 00000000 06000000 00abcd01 00000120 00000002 "
            "000012ff 00000100 00007f00 00002300 000012ff 00000020 00007f00 00003000");

  flits = t3_build_send(slot(), T3_WR_COMPLETION, false, 0xabcd01);
  flits += gather(&slot()->send.payload, {{reinterpret_cast<uintptr_t>("hello"), 5, 0}}, true);
  EXPECT_EQ(publish(flits),
            "14c00100 80000005 00000000 00000000 03000000 00000000 00000005 00000000 "
            "68656c6c 6f000000");
}

TEST_F(Example, WriteAndReadOnTheSecondLap) {
  for (size_t i = 0; i < ring_.size(); i++) publish(1);
  uint32_t flits = t3_build_write(slot(), 0, 0x5678ff, 0x1122334455667788);
  flits += gather(&slot()->write.payload, {kSegment});
  EXPECT_EQ(publish(flits, 0x21),
            "11c00000 00000007 21000000 00000000 00000000 005678ff 11223344 55667788 "
            "00000100 00000001 000012ff 00000100 00007f00 00002300");
  EXPECT_EQ(publish(t3_build_read(slot(), 0x5678ff, 0x1122334455667788, &kSegment, false), 0x22),
            "16c00000 00000006 22000000 00000000 01000000 005678ff 11223344 55667788 "
            "000012ff 00000100 00007f00 00002300");
}

TEST_F(Example, TheThreeReceives) {
  const std::string header = "17c00100 8000000d 00000000 00000000";
  EXPECT_EQ(publish(t3_build_recv(slot(), &kSegment, 1)),
            header + " 00000000 00000001 000012ff 00000100 00007f00 00002300" + zeros(16));

  const uint32_t flits = t3_build_recv(slot(), &kSegment, 1);
  ASSERT_EQ(t3_translate_recv(slot(), 0, &kRegion, 0x20), 0);
  EXPECT_EQ(publish(flits), header + " 00000000 00000001 000012ff 00000100 00000000 00000300" +
                                zeros(12) + " 00000021" + zeros(3));

  const std::array<t3_host_sge, 2> bus{{{0x1ffff0000, 0x400, 0}, {0x200001000, 0x1000, 0}}};
  EXPECT_EQ(publish(t3_build_recv_stag0(slot(), bus.data(), 2, 0x60)),
            header + " 0f0f0000 00000002 00000000 00000400 00000001 ffff0000 00000000 00001000" +
                " 00000002 00001000" + zeros(8) + " 00000060 00000062" + zeros(2));
  EXPECT_EQ(t3_ring_count_receives(ring_.data(), 15), 3U);
  EXPECT_EQ(t3_ring_count_receives(ring_.data(), 2), 2U);
}

TEST_F(Example, FastRegisterAndInvalidate) {
  const t3_mapping mapping{0x180000200, 0x1800, 0x1201, 2, 12, 0xd};
  const std::array<__be64, 2> pages{htobe64(0x180000000), htobe64(0x180005000)};
  EXPECT_EQ(publish(t3_build_fast_reg(slot(), 0, &mapping, pages.data()), 6),
            "19c00000 80000007 06000000 00000000 00001201 00001800 00000001 80000200 "
            "0200010d 00000000 00000001 80000000 00000001 80005000");
  EXPECT_EQ(publish(t3_build_local_inv(slot(), T3_WR_COMPLETION | T3_WR_LOCAL_FENCE, 0x1201), 7),
            "1ac01100 80000003 07000000 00000000 00001201 00000000");
}

t3_cqe cqe_of(std::array<uint32_t, 4> words) {
  t3_cqe cqe;
  for (uint32_t& word : words) word = htobe32(word);
  std::memcpy(&cqe, words.data(), sizeof(cqe));
  return cqe;
}

TEST_F(Example, Completions) {
  const t3_cqe sent = cqe_of({0x00020416, 0, 0x05000000, 0});
  EXPECT_EQ(t3_cqe_qpid(&sent), 0x20U);
  EXPECT_EQ(t3_queue_of(&wq_, &sent), &wq_.sq);
  EXPECT_EQ(sent.cookie[0], cookie(5));
  EXPECT_TRUE(t3_cqe_arrived(&sent, 0, 0));

  const t3_cqe received = cqe_of({0x00020404, 0x120, 0x1201, 1});
  EXPECT_EQ(t3_queue_of(&wq_, &received), &wq_.rq);
  EXPECT_TRUE(t3_op_invalidates(t3_cqe_op(&received)));
  EXPECT_EQ(be32toh(received.rx.stag), 0x1201U);

  const t3_cqe rtr = cqe_of({0x00020002, 0, 1, 0});
  EXPECT_TRUE(t3_cqe_is_rtr(&rtr));
  EXPECT_EQ(t3_queue_of(&wq_, &rtr), nullptr);
  EXPECT_FALSE(t3_cqe_arrived(&rtr, 0, 0));
  EXPECT_TRUE(t3_cqe_arrived(&rtr, 0, 1));

  const t3_cqe error = cqe_of({0x000200c0, 0, 0, 0});
  EXPECT_STREQ(t3_cqe_subject(&error), "incoming write");
  EXPECT_STREQ(t3_status_name(t3_cqe_status(&error)), "out of bounds");
}

TEST_F(Example, OverlongPayloadsAreRefused) {
  const std::array<char, 65> text{};
  const auto address = reinterpret_cast<uintptr_t>(text.data());
  t3_payload* payload = &slot()->send.payload;
  EXPECT_EQ(gather(payload, {{address, 60, 0}, {address, 4, 0}}, true), 8U);
  EXPECT_EQ(static_cast<int>(gather(payload, {{address, 60, 0}, {address, 5, 0}}, true)), -EINVAL);
  EXPECT_EQ(static_cast<int>(gather(payload, {{0, 0xffffffff, 1}, {0, 1, 1}})), -EINVAL);
}

TEST_F(Example, AnEmptyReadNamesNeitherStagZeroNorTheRtr) {
  const t3_host_sge empty{0, 0, T3_STAG_RTR};
  t3_build_read(slot(), 0, 0, &empty, false);
  EXPECT_NE(slot()->read.remote_stag, 0U);
  EXPECT_GT(be32toh(slot()->read.sink.stag), static_cast<uint32_t>(T3_STAG_RTR));
}

TEST_F(Example, TranslationChecksWhatTheCardCannot) {
  for (const t3_host_sge& outside :
       {t3_host_sge{kRegion.start - 1, 2, 0x12ff}, t3_host_sge{kRegion.start + 0x3fff, 2, 0x12ff},
        t3_host_sge{kRegion.start, 2, 0x12fe}}) {
    t3_build_recv(slot(), &outside, 1);
    EXPECT_EQ(t3_translate_recv(slot(), 0, &kRegion, 0), -EINVAL);
  }
  const std::array<t3_host_sge, 2> mixed{{{0x1000, 1, 0}, kSegment}};
  EXPECT_EQ(t3_build_recv_stag0(slot(), mixed.data(), 2, 0), -EINVAL);
}

uint64_t translate(const t3_mapping& mapping, const std::vector<__be64>& pages, uint64_t address) {
  const uint64_t size = uint64_t{1} << mapping.page_shift;
  return be64toh(pages.at((address - mapping.start + mapping.start % size) / size)) +
         address % size;
}

RC_GTEST_PROP(WidePages, ReachTheSameBytes, ()) {
  const uint64_t run = 1U << *rc::gen::inRange(0, 7);
  const uint32_t count = *rc::gen::inRange(1U, 257U);
  const uint64_t first = *rc::gen::inRange(0, 64);
  const uint64_t skew = *rc::gen::element(0, 0, 0, 1, 8);
  std::vector<__be64> pages;
  for (uint64_t page = first; page < first + count; page++)
    pages.push_back(htobe64((page / run * run * 3 + page % run + skew) << 12));

  const t3_mapping narrow{
      (uint64_t{7} << 32) + (first << 12) + 0x10, count * 4096 - 0x10, 0, count, 12, 0};
  t3_mapping wide = narrow;
  t3_widen_pages(&wide, pages.data());
  std::vector<__be64> wide_pages(wide.num_pages);
  t3_copy_wide_pages(wide_pages.data(), &wide, pages.data(), 12);

  if (skew == 0) RC_ASSERT(wide.num_pages <= count / run + 2);
  for (uint64_t offset = 0; offset < narrow.length; offset += 4096)
    RC_ASSERT(translate(wide, wide_pages, narrow.start + offset) ==
              translate(narrow, pages, narrow.start + offset));
}

}  // namespace
