// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Sends, writes and reads that succeed. The active host posts; the passive one is the target.
#include <array>
#include <cerrno>
#include <vector>

#include "harness/fixture.h"

namespace t3verbs {
namespace {

// Around a word, a marker interval, a TCP segment at either MTU, a page and a 16-bit length.
constexpr auto kLengths = std::to_array<size_t>(
    {1, 2, 3, 4, 5, 63, 64, 65, 511, 513, 1417, 1441, 1461, 4095, 4097, 8961, 65535, 65537});

class Transfer : public TwoHosts {
 protected:
  // Each of these moves `length` bytes between odd offsets, and checks the bytes either side.
  static void send_and_check(Endpoint& endpoint, size_t length) {
    const Region& buffer = endpoint.buffer();
    if (active()) {
      meet();
      endpoint.run(send(length, {buffer.filled(3, length, length)}));
      return;
    }
    buffer.put(0, Bytes(length + 2));
    endpoint.post_receive(length, {buffer.segment(1, length + 1)});
    meet();
    endpoint.expect_receive(length, length);
    expect_placed(buffer, length);
  }

  static void write_and_check(Endpoint& endpoint, size_t length) {
    const Region& buffer = endpoint.buffer();
    if (active()) {
      meet();
      endpoint.run(rdma_write(1, {buffer.filled(3, length, length)}, endpoint.remote(1)));
      endpoint.run(send(2, {buffer.segment(0, 1)}));
      return;
    }
    buffer.put(0, Bytes(length + 2));
    endpoint.post_receive(2, {buffer.segment(length + 2, 1)});
    meet();
    endpoint.expect_receive(2, 1);
    expect_placed(buffer, length);
  }

  static void read_and_check(Endpoint& endpoint, size_t length) {
    const Region& buffer = endpoint.buffer();
    buffer.put(active() ? 0 : 3, active() ? Bytes(length + 2) : pattern(length, length));
    meet();
    if (active()) {
      const ibv_wc done = endpoint.run(rdma_read(1, buffer.segment(1, length), endpoint.remote(3)));
      EXPECT_EQ(done.byte_len, length);
      EXPECT_EQ(done.qp_num, endpoint.qp()->qp_num);
      expect_placed(buffer, length);
    }
    meet();
  }

  static void expect_placed(const Region& buffer, size_t length) {
    buffer.expect_pattern(1, length, length);
    expect_untouched(buffer.view(0, 1));
    expect_untouched(buffer.view(length + 1, 1));
  }

  // `count` segments of unequal lengths, in falling order of address, the second across a page.
  static Segments scattered(const Region& buffer, size_t count, size_t total) {
    Segments segments;
    for (size_t i = 0, left = total; i < count; ++i) {
      const size_t length = i + 1 == count ? left : left / 3;
      segments.push_back(buffer.segment((12 * kKiB) - (i * 4 * kKiB) - (i == 1 ? 5 : 0), length));
      left -= length;
    }
    return segments;
  }

  static void scatter(const Region& buffer, const Segments& segments, ByteView data) {
    for (const ibv_sge& segment : segments) {
      buffer.put(segment.addr - buffer.address(), data.first(segment.length));
      data = data.subspan(segment.length);
    }
  }

  static Bytes gather(const Region& buffer, const Segments& segments) {
    Bytes data;
    for (const ibv_sge& segment : segments) {
      append(data, buffer.view(segment.addr - buffer.address(), segment.length));
    }
    return data;
  }
};

TEST_F(Transfer, SendsOfAwkwardLengths) {
  Endpoint& endpoint = connect_pair({.buffer_bytes = 68 * kKiB});
  for (const size_t length : kLengths) send_and_check(endpoint, length);
}

TEST_F(Transfer, WritesOfAwkwardLengths) {
  Endpoint& endpoint = connect_pair({.buffer_bytes = 68 * kKiB});
  for (const size_t length : kLengths) write_and_check(endpoint, length);
}

TEST_F(Transfer, ReadsOfAwkwardLengths) {
  Endpoint& endpoint = connect_pair({.buffer_bytes = 68 * kKiB});
  for (const size_t length : kLengths) read_and_check(endpoint, length);
}

TEST_F(Transfer, MessagesLargerThanTheTcpWindow) {
  Endpoint& endpoint = connect_pair({.buffer_bytes = kMiB});
  send_and_check(endpoint, (600 * kKiB) + 1);
  write_and_check(endpoint, (600 * kKiB) + 2);
  read_and_check(endpoint, (600 * kKiB) + 3);
}

TEST_F(Transfer, SendsGatherAndScatterInEveryCombination) {
  constexpr size_t kLength = 3000;
  Endpoint& endpoint = connect_pair();
  const Region& buffer = endpoint.buffer();
  for (size_t round = 0; round < 16; ++round) {
    const Segments segments = scattered(buffer, 1 + (active() ? round / 4 : round % 4), kLength);
    if (active()) {
      scatter(buffer, segments, pattern(round, kLength));
      meet();
      endpoint.run(send(round, segments));
    } else {
      endpoint.post_receive(round, segments);
      meet();
      endpoint.expect_receive(round, kLength);
      expect_bytes(gather(buffer, segments), pattern(round, kLength));
    }
  }
}

TEST_F(Transfer, WritesGatherFromOneToFourSegments) {
  constexpr size_t kLength = 3000;
  Endpoint& endpoint = connect_pair();
  for (size_t count = 1; active() && count <= 4; ++count) {
    const Segments segments = scattered(endpoint.buffer(), count, kLength);
    scatter(endpoint.buffer(), segments, pattern(count, kLength));
    endpoint.run(rdma_write(count, segments, endpoint.remote(count * kLength)));
  }
  expect_working(endpoint);
  for (size_t count = 1; passive() && count <= 4; ++count) {
    endpoint.buffer().expect_pattern(count * kLength, kLength, count);
  }
}

TEST_F(Transfer, SegmentsMayBeEmptyOrLieInDifferentRegions) {
  NEEDS(kActive, kEmptySegment);
  Endpoint& endpoint = connect_pair();
  const Region& first = endpoint.buffer();
  const Region& second = make<Region>(endpoint.pd(), 4 * kKiB);
  if (active()) {
    meet();
    endpoint.run(send(1, {first.filled(0, 10, 1), first.segment(99, 0), second.filled(0, 20, 2)}));
    return;
  }
  endpoint.post_receive(1, {second.segment(0, 10), first.segment(0, 20)});
  meet();
  endpoint.expect_receive(1, 30);
  second.expect_pattern(0, 10, 1);
  first.expect_pattern(0, 20, 2);
}

TEST_F(Transfer, InlineDataOfEveryLengthIsCopiedAtOnce) {
  constexpr size_t kLongest = 64;
  Endpoint& endpoint = connect_pair({.recv_depth = kLongest});
  const Region& buffer = endpoint.buffer();
  for (size_t length = 1; passive() && length <= kLongest; ++length) {
    endpoint.post_receive(length, {buffer.segment(length * 2 * kLongest, kLongest)});
  }
  meet();
  for (size_t length = 1; length <= kLongest; ++length) {
    const size_t written = (length * 2 * kLongest) + kLongest;
    if (passive()) {
      endpoint.expect_receive(length, length);
      buffer.expect_pattern(length * 2 * kLongest, length, length);
      buffer.expect_pattern(written, length, length);
      expect_untouched(buffer.view(written + length, kLongest - length));
      continue;
    }
    // Unregistered, in two segments with no key, and overwritten right after the call.
    Bytes data = pattern(length, length);
    const auto start = reinterpret_cast<uintptr_t>(data.data());
    const auto half = static_cast<uint32_t>(length / 2);
    const Segments from{{start, half, 0}, {start + half, static_cast<uint32_t>(length) - half, 0}};
    endpoint.post_all(
        {rdma_write(0, from, endpoint.remote(written)).with(IBV_SEND_INLINE).unsignalled(),
         send(length, from).with(IBV_SEND_INLINE)});
    std::ranges::fill(data, 0);
    endpoint.send_cq().expect(length, IBV_WC_SEND);
  }
}

TEST_F(Transfer, EmptySendsAndWrites) {
  Endpoint& endpoint = connect_pair();
  const Region& buffer = endpoint.buffer();
  if (active()) {
    meet();
    endpoint.run(rdma_write(1, {}, endpoint.remote()));
    endpoint.run(rdma_write(2, {buffer.segment(0, 0)}, endpoint.remote()));
    endpoint.run(send(3, {}));
    endpoint.run(send(4, {buffer.segment(0, 0)}));
    return;
  }
  endpoint.post_receive(3, {buffer.segment(0, 8)});
  endpoint.post_receive(4, {buffer.segment(8, 8)});
  meet();
  endpoint.expect_receive(3, 0);
  endpoint.expect_receive(4, 0);
  expect_untouched(buffer.view());
}

TEST_F(Transfer, AReceiveWithNoSegmentsTakesAnEmptySend) {
  NEEDS(kPassive, kEmptyReceive);
  Endpoint& endpoint = connect_pair();
  if (passive()) endpoint.post_receive(1, {});
  meet();
  if (active()) {
    endpoint.run(send(1, {}));
  } else {
    endpoint.expect_receive(1, 0);
  }
}

TEST_F(Transfer, EmptyReadsAndWritesNeedNoKeys) {
  NEEDS(kActive, kEmptyRead);
  Endpoint& endpoint = connect_pair();
  if (active()) {
    EXPECT_EQ(endpoint.run({.id = 1, .opcode = IBV_WR_RDMA_READ}).byte_len, 0U);
    EXPECT_EQ(endpoint.run(rdma_read(2, {0, 0, 0}, {})).byte_len, 0U);
    // The key that marks the ready-to-receive read must not make this one vanish.
    EXPECT_EQ(endpoint.run(rdma_read(3, {1, 0, 1}, {1, 1})).byte_len, 0U);
    endpoint.run(rdma_write(4, {}, {}));
  }
  expect_working(endpoint);
}

TEST_F(Transfer, SendWithInvalidateEndsThePeersKey) {
  NEEDS(kBoth, kSendWithInvalidate);
  Endpoint& endpoint = connect_pair();
  const Region& buffer = endpoint.buffer();
  const Remote plain = make<Region>(endpoint.pd(), 4 * kKiB).remote();
  const Remote solicited = make<Region>(endpoint.pd(), 4 * kKiB).remote();
  for (uint64_t id = 1; passive() && id <= 3; ++id) {
    endpoint.post_receive(id, {buffer.segment(8 * id, 8)});
  }
  const Remote first = exchange(plain);
  const Remote second = exchange(solicited);
  if (active()) {
    endpoint.run({1, IBV_WR_SEND_WITH_INV, {buffer.filled(0, 8, 1)}, first});
    endpoint.run(Work{2, IBV_WR_SEND_WITH_INV, {}, second}.with(IBV_SEND_SOLICITED));
    endpoint.run(send(3, {}));
    meet();
    endpoint.post(rdma_read(4, buffer.segment(64, 8), first));
    EXPECT_NE(endpoint.send_cq().next().status, IBV_WC_SUCCESS);
    return;
  }
  const ibv_wc one = endpoint.expect_receive(1, 8);
  EXPECT_EQ(one.wc_flags, unsigned{IBV_WC_WITH_INV});
  EXPECT_EQ(one.invalidated_rkey, plain.key);
  buffer.expect_pattern(8, 8, 1);
  EXPECT_EQ(endpoint.expect_receive(2, 0).invalidated_rkey, solicited.key);
  EXPECT_EQ(endpoint.expect_receive(3, 0).wc_flags, 0U);
  meet();
}

TEST_F(Transfer, ThePassiveSideCanSendWriteAndRead) {
  Endpoint& endpoint = connect_pair();
  const Region& buffer = endpoint.buffer();
  if (active()) buffer.put(0, pattern(1, 100));
  expect_working(endpoint);
  if (passive()) {
    endpoint.run(rdma_read(1, buffer.segment(0, 100), endpoint.remote()));
    endpoint.run(rdma_write(2, {buffer.segment(0, 100)}, endpoint.remote(100)));
  }
  expect_working(endpoint);
  buffer.expect_pattern(active() ? 100 : 0, 100, 1);
}

TEST_F(Transfer, ASendChainStopsAtItsFirstBadRequest) {
  NEEDS(kActive, kPostErrors);
  NEEDS(kActive, kT3Limits);
  Endpoint& endpoint = connect_pair();
  const ibv_sge word = endpoint.buffer().filled(0, 8, 1);
  const ibv_sge huge = endpoint.buffer().segment(0, 2 * kGiB);
  const Remote to = endpoint.remote(8);
  const std::vector<Work> bad_requests{
      send(9, Segments(5, word)),
      rdma_write(9, Segments(5, word), to),
      {9, IBV_WR_RDMA_READ, {word, word}, to},
      rdma_read(9, word, to).with(IBV_SEND_INLINE),
      send(9, {endpoint.buffer().segment(0, 65)}).with(IBV_SEND_INLINE),
      rdma_write(9, {word, endpoint.buffer().segment(0, 57)}, to).with(IBV_SEND_INLINE),
      // The lengths add up to 2^32, and to 8 if the sum wraps.
      send(9, {huge, huge}),
      send(9, {huge, huge, word}).with(IBV_SEND_INLINE),
      {9, IBV_WR_SEND_WITH_IMM, {word}},
      {9, IBV_WR_RDMA_WRITE_WITH_IMM, {word}, to},
      {9, IBV_WR_ATOMIC_FETCH_AND_ADD, {word}, to},
      {9, IBV_WR_ATOMIC_CMP_AND_SWP, {word}, to},
      {9, IBV_WR_BIND_MW},
      {9, IBV_WR_TSO, {word}},
  };
  for (size_t i = 0; active() && i < bad_requests.size(); ++i) {
    STEP("bad request " + std::to_string(i));
    const PostResult result = post_chain(
        endpoint.qp(), {rdma_write(1, {word}, to), bad_requests[i], rdma_write(2, {word}, to)});
    ASSERT_TRUE(result.error == EINVAL || result.error == EOPNOTSUPP) << result.error;
    ASSERT_EQ(result.refused, 1);
    endpoint.send_cq().expect(1, IBV_WC_RDMA_WRITE);
  }
  expect_working(endpoint);
}

TEST_F(Transfer, AFullSendQueueRefusesUntilACompletionIsPolled) {
  NEEDS(kActive, kPostErrors);
  Endpoint& endpoint = connect_pair();
  if (passive()) return;
  const uint32_t depth = endpoint.capacity().max_send_wr;
  std::vector<Work> chain;
  for (uint32_t id = 0; id < depth + 2; ++id) {
    chain.push_back(rdma_write(id, {endpoint.buffer().segment(0, 8)}, endpoint.remote()));
  }
  const PostResult result = post_chain(endpoint.qp(), chain);
  ASSERT_EQ(result.error, ENOMEM);
  ASSERT_EQ(result.refused, depth);

  endpoint.send_cq().expect(0, IBV_WC_RDMA_WRITE);
  endpoint.post(chain[depth]);
  for (uint32_t id = 1; id <= depth; ++id) endpoint.send_cq().expect(id, IBV_WC_RDMA_WRITE);
}

TEST_F(Transfer, BothQueuesWorkWhenFullAtTheirAdvertisedDepth) {
  constexpr uint32_t kDepth = 1023;
  Endpoint& endpoint = connect_pair({.send_depth = kDepth, .recv_depth = kDepth});
  const Region& buffer = endpoint.buffer();
  buffer.put(8 * kKiB, pattern(1, size_t{kDepth} * 8));
  std::vector<Work> sends;
  for (size_t id = 0; id < kDepth; ++id) {
    endpoint.post_receive(id, {buffer.segment(id * 8, 8)});
    sends.push_back(send(id, {buffer.segment((8 * kKiB) + (id * 8), 8)}));
  }
  meet();
  endpoint.post_all(sends);
  for (size_t id = 0; id < kDepth; ++id) {
    endpoint.expect_receive(id, 8);
    endpoint.send_cq().expect(id, IBV_WC_SEND);
  }
  buffer.expect_pattern(0, size_t{kDepth} * 8, 1);
}

TEST_F(Transfer, AQueueOfDepthZeroDoesNotHinderTheOther) {
  NEEDS(kBoth, kEmptyQueues);
  Endpoint& endpoint = connect_pair(active() ? Shape{.recv_depth = 0} : Shape{.send_depth = 0});
  send_and_check(endpoint, 100);
}

TEST_F(Transfer, SmallRingsWrapManyTimes) {
  Endpoint& endpoint = connect_pair({.send_depth = 1, .recv_depth = 1});
  const Region& buffer = endpoint.buffer();
  endpoint.post_receive(0, {buffer.segment(0, 16)});
  meet();
  for (uint64_t round = 0; round < 150; ++round) {
    const Work message = send(round, {buffer.filled(16, 16, round)});
    if (active()) endpoint.run(message);
    endpoint.expect_receive(round, 16);
    buffer.expect_pattern(0, 16, round);
    endpoint.post_receive(round + 1, {buffer.segment(0, 16)});
    if (passive()) endpoint.run(message);
  }
}

class TransferSlow : public Transfer {};

TEST_F(TransferSlow, MessagesOf64MiB) {
  be_patient();
  Endpoint& endpoint = connect_pair({.buffer_bytes = 65 * kMiB});
  send_and_check(endpoint, (64 * kMiB) + 1);
  write_and_check(endpoint, (64 * kMiB) + 2);
  read_and_check(endpoint, (64 * kMiB) + 3);
}

TEST_F(TransferSlow, EveryLengthAroundATcpSegment) {
  Endpoint& endpoint = connect_pair();
  for (size_t length = 1380; length <= 1480; ++length) {
    send_and_check(endpoint, length);
    write_and_check(endpoint, length);
    read_and_check(endpoint, length);
  }
}

TEST_F(TransferSlow, CountersPassSixteenBits) {
  constexpr uint64_t kBatch = 500;
  Endpoint& endpoint = connect_pair({.send_depth = kBatch, .recv_depth = kBatch});
  const Region& buffer = endpoint.buffer();
  for (uint64_t first = 0; first < 70000; first += kBatch) {
    if (active()) buffer.put(0, pattern(first, kBatch * 8));
    for (uint64_t i = 0; passive() && i < kBatch; ++i) {
      endpoint.post_receive(first + i, {buffer.segment(i * 8, 8)});
    }
    meet();
    for (uint64_t i = 0; active() && i < kBatch; ++i) {
      endpoint.post(send(first + i, {buffer.segment(i * 8, 8)}));
    }
    for (uint64_t id = first; id < first + kBatch; ++id) {
      active() ? endpoint.send_cq().expect(id, IBV_WC_SEND) : endpoint.expect_receive(id, 8);
    }
    buffer.expect_pattern(0, kBatch * 8, first);
  }
}

}  // namespace
}  // namespace t3verbs
