// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which requests are reported, and in what order.
#include <algorithm>
#include <future>
#include <map>
#include <random>
#include <vector>

#include "harness/fixture.h"

namespace t3verbs {
namespace {

// Long enough that work posted behind the read finishes first.
constexpr size_t kLongRead = 256 * kKiB;
constexpr Shape kForLongReads{.buffer_bytes = kLongRead + (4 * kKiB)};

class Ordering : public TwoHosts {
 protected:
  // The passive host's buffer starts with pattern 1.
  Endpoint& connect_for_reads(const Shape& shape = kForLongReads, const Offer& offer = {}) {
    Endpoint& endpoint = connect_pair(shape, offer);
    if (passive()) endpoint.buffer().put(0, pattern(1, shape.buffer_bytes - kKiB));
    meet();
    return endpoint;
  }

  static Work long_read(Endpoint& endpoint, uint64_t id) {
    return rdma_read(id, endpoint.buffer().segment(0, kLongRead), endpoint.remote());
  }

  static Work short_write(Endpoint& endpoint, uint64_t id) {
    const size_t spare = endpoint.buffer().size() - 512;
    return rdma_write(id, {endpoint.buffer().segment(spare, 8)}, endpoint.remote(spare));
  }
};

TEST_F(Ordering, UnsignalledWorkIsSilentAndFreesItsSlots) {
  Endpoint& endpoint = connect_pair({.send_depth = 8});
  for (uint64_t id = 1; active() && id <= 200; ++id) {
    if (id % 8 == 0) {
      endpoint.run(short_write(endpoint, id));
    } else {
      endpoint.post(short_write(endpoint, id).unsignalled());
    }
  }
  expect_working(endpoint);
}

TEST_F(Ordering, SignalAllReportsEveryKindOfRequest) {
  Endpoint& endpoint = connect_pair({.signal_all = true});
  const Region& buffer = endpoint.buffer();
  if (passive()) endpoint.post_receive(2, {buffer.segment(0, 8)});
  meet();
  if (passive()) {
    endpoint.expect_receive(2, 8);
    return;
  }
  endpoint.post_all({short_write(endpoint, 1).unsignalled(),
                     send(2, {buffer.segment(0, 8)}).unsignalled(),
                     rdma_read(3, buffer.segment(8, 8), endpoint.remote()).unsignalled()});
  endpoint.send_cq().expect(1, IBV_WC_RDMA_WRITE);
  endpoint.send_cq().expect(2, IBV_WC_SEND);
  endpoint.send_cq().expect(3, IBV_WC_RDMA_READ);
}

TEST_F(Ordering, WorkBehindAReadIsReportedAfterIt) {
  NEEDS(kActive, kOrderBehindReads);
  Endpoint& endpoint = connect_for_reads();
  if (passive()) return;
  endpoint.post_all({short_write(endpoint, 1), long_read(endpoint, 2), short_write(endpoint, 3),
                     long_read(endpoint, 4), short_write(endpoint, 5).unsignalled(),
                     short_write(endpoint, 6)});
  endpoint.send_cq().expect(1, IBV_WC_RDMA_WRITE);
  endpoint.send_cq().expect(2, IBV_WC_RDMA_READ);
  endpoint.buffer().expect_pattern(0, kLongRead, 1);
  endpoint.send_cq().expect(3, IBV_WC_RDMA_WRITE);
  endpoint.send_cq().expect(4, IBV_WC_RDMA_READ);
  endpoint.send_cq().expect(6, IBV_WC_RDMA_WRITE);
}

TEST_F(Ordering, AnUnsignalledReadIsSilentEvenAsTheOldestRequest) {
  Endpoint& endpoint = connect_for_reads(Shape{});
  if (passive()) return;
  const Region& buffer = endpoint.buffer();
  endpoint.post(rdma_read(1, buffer.segment(0, 64), endpoint.remote()).unsignalled());
  wait_until("the data of the read", [&] {
    endpoint.send_cq().expect_empty();
    return std::ranges::equal(buffer.view(0, 64), pattern(1, 64));
  });
  endpoint.run(rdma_read(2, buffer.segment(64, 8), endpoint.remote()));
}

TEST_F(Ordering, AnUnsignalledReadHoldsBackLaterCompletions) {
  NEEDS(kActive, kOrderBehindReads);
  Endpoint& endpoint = connect_for_reads();
  if (passive()) return;
  endpoint.post_all({short_write(endpoint, 1).unsignalled(), long_read(endpoint, 2).unsignalled(),
                     short_write(endpoint, 3)});
  endpoint.send_cq().expect(3, IBV_WC_RDMA_WRITE);
  EXPECT_NE(endpoint.buffer().view(kLongRead - 1, 1)[0], 0) << "the read was still under way";
  endpoint.buffer().expect_pattern(0, kLongRead, 1);
}

TEST_F(Ordering, AFenceMakesWritesAndSendsWaitForTheRead) {
  constexpr size_t kTail = kLongRead - 64;
  Endpoint& endpoint = connect_for_reads();
  const Region& buffer = endpoint.buffer();
  if (passive()) endpoint.post_receive(4, {buffer.segment(kLongRead + 64, 64)});
  meet();
  if (passive()) {
    endpoint.expect_receive(4, 64);
    expect_bytes(buffer.view(kLongRead, 64), buffer.view(kTail, 64));
    expect_bytes(buffer.view(kLongRead + 64, 64), buffer.view(kTail, 64));
    return;
  }
  // Each sends back the bytes that its read brings last.
  const Segments tail{buffer.segment(kTail, 64)};
  endpoint.post(long_read(endpoint, 1).unsignalled());
  endpoint.run(rdma_write(2, tail, endpoint.remote(kLongRead)).with(IBV_SEND_FENCE));
  buffer.clear();
  endpoint.post(long_read(endpoint, 3).unsignalled());
  endpoint.run(send(4, tail).with(IBV_SEND_FENCE));
}

TEST_F(Ordering, AReadMayCarryAFence) {
  NEEDS(kActive, kFencedRead);
  Endpoint& endpoint = connect_for_reads();
  if (passive()) return;
  endpoint.post_all({long_read(endpoint, 1),
                     rdma_read(2, endpoint.buffer().segment(kLongRead, 64), endpoint.remote())
                         .with(IBV_SEND_FENCE)});
  endpoint.send_cq().expect(1, IBV_WC_RDMA_READ);
  endpoint.send_cq().expect(2, IBV_WC_RDMA_READ);
  endpoint.buffer().expect_pattern(kLongRead, 64, 1);
}

TEST_F(Ordering, ReadsBeyondTheReadDepthWaitTheirTurn) {
  constexpr size_t kReads = 40;
  constexpr size_t kLength = 256;
  for (const uint8_t depth : {uint8_t{1}, uint8_t{8}}) {
    Endpoint& endpoint = connect_for_reads({.send_depth = kReads}, {.ord = depth, .ird = depth});
    if (passive()) continue;
    std::vector<Work> reads;
    for (size_t id = 0; id < kReads; ++id) {
      reads.push_back(rdma_read(id, endpoint.buffer().segment(id * kLength, kLength),
                                endpoint.remote(id * kLength)));
    }
    endpoint.post_all(reads);
    for (size_t id = 0; id < kReads; ++id) endpoint.send_cq().expect(id, IBV_WC_RDMA_READ);
    endpoint.buffer().expect_pattern(0, kReads * kLength, 1);
  }
}

TEST_F(Ordering, AReadSeesTheWriteBeforeIt) {
  Endpoint& endpoint = connect_pair();
  const Region& buffer = endpoint.buffer();
  for (uint64_t round = 0; active() && round < 20; ++round) {
    endpoint.post(rdma_write(0, {buffer.filled(0, 5000, round)}, endpoint.remote()).unsignalled());
    endpoint.run(rdma_read(round, buffer.segment(8 * kKiB, 5000), endpoint.remote()));
    buffer.expect_pattern(8 * kKiB, 5000, round);
  }
}

TEST_F(Ordering, OneCqKeepsEachQueueOfEachQpInOrder) {
  constexpr size_t kQps = 3;
  constexpr uint64_t kMessages = 12;
  auto& cq = make<CompletionQueue>(context(), 2 * kQps * kMessages);
  std::vector<Endpoint*> endpoints;
  for (size_t i = 0; i < kQps; ++i) {
    endpoints.push_back(&connect_pair({.send_cq = &cq, .recv_cq = &cq}));
    for (uint64_t id = 0; id < kMessages; ++id) {
      endpoints[i]->post_receive(id, {endpoints[i]->buffer().segment(id * 8, 8)});
    }
  }
  meet();
  for (uint64_t id = 0; id < kMessages; ++id) {
    for (Endpoint* endpoint : endpoints) {
      endpoint->post(send(id, {endpoint->buffer().segment(kKiB, 8)}));
    }
  }
  std::map<std::pair<uint32_t, ibv_wc_opcode>, uint64_t> next_id;
  for (size_t left = 2 * kQps * kMessages; left > 0; --left) {
    const ibv_wc done = cq.next();
    ASSERT_EQ(done.status, IBV_WC_SUCCESS);
    ASSERT_EQ(done.wr_id, (next_id[{done.qp_num, done.opcode}]++));
  }
  for (const Endpoint* endpoint : endpoints) {
    EXPECT_EQ((next_id[{endpoint->qp()->qp_num, IBV_WC_SEND}]), kMessages);
    EXPECT_EQ((next_id[{endpoint->qp()->qp_num, IBV_WC_RECV}]), kMessages);
  }
  cq.expect_empty();
}

TEST_F(Ordering, ThreadsMayPostToOneQpWhileAnotherPolls) {
  constexpr uint64_t kEach = 300;
  Endpoint& endpoint = connect_pair({.send_depth = 2 * kEach});
  if (passive()) return;
  const auto post_from = [&](uint64_t first) {
    for (uint64_t id = first; id < first + kEach; ++id) endpoint.post(short_write(endpoint, id));
  };
  auto low = std::async(std::launch::async, post_from, 0);
  auto high = std::async(std::launch::async, post_from, kEach);
  std::vector<uint64_t> next_id{0, kEach};
  for (uint64_t left = 2 * kEach; left > 0; --left) {
    const ibv_wc done = endpoint.send_cq().next();
    ASSERT_EQ(done.status, IBV_WC_SUCCESS);
    ASSERT_EQ(done.wr_id, next_id.at(done.wr_id / kEach)++);
  }
  low.get();
  high.get();
}

// Both hosts draw the same plan and carry it out against each other at once. Each request has
// a slot of its own in two areas of the buffer, source and target, which must end up equal.
class RandomWork : public TwoHosts {
 protected:
  static constexpr size_t kRequests = 48;
  static constexpr size_t kSlot = 4 * kKiB;
  static constexpr size_t kArea = kRequests * kSlot;

  static Work draw(Endpoint& endpoint, std::mt19937_64& random, size_t id) {
    const size_t length = 1 + (random() % (random() % 2 == 0 ? 64 : kSlot));
    const size_t slot = id * kSlot;
    const ibv_sge source = endpoint.buffer().filled(slot, length, random());
    const uint64_t kind = random() % 3;
    Work work = send(id, {source});
    if (kind == 0) {
      work = rdma_read(id, endpoint.buffer().segment(kArea + slot, length), endpoint.remote(slot));
    } else if (kind == 1) {
      work = rdma_write(id, {source}, endpoint.remote(kArea + slot));
    }
    if (kind != 0 && random() % 8 == 0) work = work.with(IBV_SEND_FENCE);
    if (kind != 0 && length <= 64 && random() % 2 == 0) work = work.with(IBV_SEND_INLINE);
    return random() % 2 == 0 && id + 1 < kRequests ? work.unsignalled() : work;
  }

  static void post_in_chains(const Endpoint& endpoint, const std::vector<Work>& plan,
                             std::mt19937_64& random) {
    for (auto next = plan.begin(); next != plan.end();) {
      const auto end =
          next + std::min(plan.end() - next, static_cast<ptrdiff_t>(1 + (random() % 9)));
      endpoint.post_all({next, end});
      next = end;
    }
  }

  static void play_round(Endpoint& endpoint, std::mt19937_64& random) {
    const Region& buffer = endpoint.buffer();
    buffer.clear();
    std::vector<Work> plan;
    for (size_t id = 0; id < kRequests; ++id) {
      plan.push_back(draw(endpoint, random, id));
      if (plan[id].opcode == IBV_WR_SEND) {
        endpoint.post_receive(id, {buffer.segment(kArea + (id * kSlot), kSlot)});
      }
    }
    meet();
    post_in_chains(endpoint, plan, random);
    for (const Work& work : plan) {
      if (work.signalled()) endpoint.send_cq().expect(work.id, work.completion_opcode());
      if (work.opcode == IBV_WR_SEND) endpoint.expect_receive(work.id, work.segments[0].length);
    }
    expect_working(endpoint);
    expect_bytes(buffer.view(kArea, kArea), buffer.view(0, kArea));
    meet();
  }

  void play(int rounds) {
    STEP("--seed " + std::to_string(session().options().seed));
    std::mt19937_64 random(session().options().seed);
    Endpoint& endpoint = connect_pair(
        {.send_depth = kRequests, .recv_depth = kRequests, .buffer_bytes = (2 * kArea) + kSlot});
    for (int round = 0; round < rounds; ++round) play_round(endpoint, random);
  }
};

TEST_F(RandomWork, CompletesInOrderWithItsData) {
  NEEDS(kBoth, kOrderBehindReads);
  play(4);
}

class RandomWorkSlow : public RandomWork {};

TEST_F(RandomWorkSlow, CompletesInOrderWithItsData) {
  NEEDS(kBoth, kOrderBehindReads);
  play(200);
}

}  // namespace
}  // namespace t3verbs
