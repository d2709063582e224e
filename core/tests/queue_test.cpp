// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The queue engine: against a simple model of the verbs, and in its corners.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <utility>

#include "core/tests/queue_rig.h"

namespace {

constexpr uint8_t kSignalled = T3_REQ_REPORT | T3_REQ_CQE;
constexpr uint8_t kRead = T3_REQ_REPORT | T3_REQ_READ;

// Pairs of wr_id and status.
using Outcomes = std::vector<std::pair<uint64_t, uint32_t>>;

Outcomes outcomes(const std::vector<t3_completion>& completions, bool receives) {
  Outcomes found;
  for (const t3_completion& completion : completions)
    if ((completion.request.opcode == QueueRig::kReceive) == receives)
      found.emplace_back(completion.request.wr_id, completion.status);
  return found;
}

Outcomes poll_all(QueueRig& rig, bool receives = false) {
  std::vector<t3_completion> completions;
  EXPECT_TRUE(rig.poll(1000, completions));
  return outcomes(completions, receives);
}

// Keeps the whole history, and derives from it what the consumer must have seen.
class Model {
 public:
  explicit Model(uint32_t start) : rig_(64, start), start_(start) {}

  void post_send(uint8_t flags) {
    if (QueueRig::post(rig_.wq.sq, flags)) sends_.push_back({flags, false});
  }

  void post_receive() {
    if (QueueRig::post(rig_.wq.rq, 0)) receives_++;
  }

  // Reads are answered in order, and so is the rest; nothing orders the two.
  void complete_send(bool read) {
    for (size_t i = 0; i < sends_.size() && !flushed_; i++) {
      Send& send = sends_[i];
      if (send.done || ((send.flags & T3_REQ_READ) != 0) != read) continue;
      send.done = true;
      if (read) rig_.write(QueueRig::read_response());
      if ((send.flags & T3_REQ_CQE) != 0) rig_.write(QueueRig::sent(start_ + i));
      return;
    }
  }

  void complete_receive() {
    if (!flushed_ && received_ < receives_) rig_.write(QueueRig::received(start_ + received_++));
  }

  void noise(bool rtr) {
    if (rig_.unpolled() < 8)
      rig_.write(rtr ? QueueRig::read_response(T3_STAG_RTR)
                     : QueueRig::cqe(T3_CQE_TRANSMIT | T3_OP_TERMINATE));
  }

  void flush() {
    rig_.flush();
    flushed_ = true;
  }

  void peek() {
    const size_t due = expected_sends().size() + expected_receives().size();
    RC_ASSERT(t3_cq_peek(&rig_.cq) == (due > seen_.size()));
  }

  void poll(int limit) {
    const size_t before = seen_.size();
    const bool idle = t3_cq_is_idle(&rig_.cq);
    RC_ASSERT(rig_.poll(limit, seen_));
    RC_ASSERT(!idle || seen_.size() == before);
    RC_ASSERT(QueueRig::rejected == 0U);
    const bool drained = seen_.size() - before < static_cast<size_t>(limit);
    compare(outcomes(seen_, false), expected_sends(), drained);
    compare(outcomes(seen_, true), expected_receives(), drained);
  }

 private:
  struct Send {
    uint8_t flags;
    bool done;
  };

  static bool announces(const Send& send) { return (send.flags & (T3_REQ_CQE | T3_REQ_READ)) != 0; }

  static void compare(const Outcomes& seen, Outcomes expected, bool drained) {
    if (!drained && expected.size() > seen.size()) expected.resize(seen.size());
    RC_ASSERT(seen == expected);
  }

  bool known_done(size_t index) const {
    if (announces(sends_[index])) return sends_[index].done;
    return std::any_of(sends_.begin() + static_cast<long>(index), sends_.end(),
                       [](const Send& later) { return later.done && announces(later); });
  }

  Outcomes expected_sends() const {
    Outcomes expected;
    uint32_t i = 0;
    for (; i < sends_.size() && known_done(i); i++)
      if ((sends_[i].flags & T3_REQ_REPORT) != 0) expected.emplace_back(start_ + i, T3_STATUS_OK);
    for (; flushed_ && i < sends_.size(); i++) expected.emplace_back(start_ + i, T3_STATUS_FLUSHED);
    return expected;
  }

  Outcomes expected_receives() const {
    Outcomes expected;
    for (uint32_t i = 0; i < (flushed_ ? receives_ : received_); i++)
      expected.emplace_back(start_ + i, i < received_ ? T3_STATUS_OK : T3_STATUS_FLUSHED);
    return expected;
  }

  QueueRig rig_;
  uint32_t start_;
  std::vector<Send> sends_;
  uint32_t receives_ = 0;
  uint32_t received_ = 0;
  bool flushed_ = false;
  std::vector<t3_completion> seen_;
};

RC_GTEST_PROP(QueueEngine, GivesEachRequestOneCompletionInOrder, ()) {
  const auto pick = [](int count) { return *rc::gen::resize(100, rc::gen::inRange(0, count)); };
  Model model(*rc::gen::element(0U, 0xffffffe0U, 0x7ffffff0U));
  const int steps = pick(600);
  const int flush_at = pick(steps + 1);
  for (int step = 0; step < steps; step++) {
    if (step == flush_at) model.flush();
    const int action = pick(14);
    if (action < 4) {
      model.post_send(*rc::gen::elementOf(
          std::vector<uint8_t>{kSignalled, kSignalled, 0, T3_REQ_CQE, kRead, T3_REQ_READ}));
    } else if (action < 8) {
      model.complete_send(action == 7);
    } else if (action == 8) {
      model.post_receive();
    } else if (action == 9) {
      model.complete_receive();
    } else if (action == 10) {
      model.noise(pick(2) == 0);
    } else if (action == 11) {
      model.peek();
    } else {
      model.poll(1 + pick(4));
    }
  }
  model.flush();
  model.poll(1000);
}

TEST(QueueEngine, ASendWaitsForTheReadItOvertook) {
  QueueRig rig;
  QueueRig::post(rig.wq.sq, T3_REQ_READ);
  QueueRig::post(rig.wq.sq, kSignalled);
  rig.write(QueueRig::sent(1));
  rig.write(QueueRig::read_response(T3_STAG_RTR));
  EXPECT_EQ(poll_all(rig), Outcomes{});
  rig.write(QueueRig::read_response());
  EXPECT_EQ(poll_all(rig), (Outcomes{{1, T3_STATUS_OK}}));
}

TEST(QueueEngine, TheFailingRequestKeepsItsStatus) {
  for (const bool in_ring : {false, true}) {
    QueueRig rig;
    for (const uint8_t flags : {uint8_t{0}, uint8_t{0}, kSignalled})
      QueueRig::post(rig.wq.sq, flags);
    const t3_cqe fault = QueueRig::sent(1, T3_STATUS_BOUNDS);
    if (in_ring) rig.write(fault);
    EXPECT_EQ(poll_all(rig), Outcomes{});
    rig.flush(fault);
    EXPECT_EQ(poll_all(rig), (Outcomes{{1, T3_STATUS_BOUNDS}, {2, T3_STATUS_FLUSHED}}));
  }
}

TEST(QueueEngine, AFailedReadIsFoundWithoutItsCookie) {
  QueueRig rig;
  QueueRig::post(rig.wq.sq, 0);
  QueueRig::post(rig.wq.sq, kRead);
  t3_cqe fault = QueueRig::cqe(T3_CQE_TRANSMIT | T3_OP_READ, T3_STATUS_STAG);
  fault.cookie[0] = 0xdeadbeef;
  rig.flush(fault);
  EXPECT_EQ(poll_all(rig), (Outcomes{{1, T3_STATUS_STAG}}));
}

TEST(QueueEngine, SoftwareCompletionsKeepTheirPlace) {
  QueueRig rig;
  QueueRig::post(rig.wq.sq, kRead);
  QueueRig::post(rig.wq.sq, T3_REQ_REPORT | T3_REQ_SOFT);
  t3_queue_note_soft(&rig.wq.sq, 1);
  t3_cq_make_ready(&rig.wq.sq);
  EXPECT_EQ(poll_all(rig), Outcomes{});
  rig.write(QueueRig::read_response());
  EXPECT_EQ(poll_all(rig), (Outcomes{{0, T3_STATUS_OK}, {1, T3_STATUS_OK}}));
}

TEST(QueueEngine, AnMsnThatIsRightInFourBitsOnlyFailsTheQp) {
  QueueRig rig;
  QueueRig::post(rig.wq.rq, 0);
  QueueRig::post(rig.wq.rq, 0);
  rig.write(QueueRig::received(16));
  rig.write(QueueRig::received(1));
  EXPECT_EQ(poll_all(rig, true), Outcomes{});
  EXPECT_EQ(QueueRig::rejected, T3_STATUS_MSN);
  rig.flush();
  EXPECT_EQ(poll_all(rig, true), (Outcomes{{0, T3_STATUS_MSN}, {1, T3_STATUS_FLUSHED}}));
}

TEST(QueueEngine, ACqeThatMatchesNothingFailsTheQp) {
  for (const t3_cqe& stray :
       {QueueRig::sent(1), QueueRig::read_response(), QueueRig::received(0)}) {
    QueueRig rig;
    QueueRig::post(rig.wq.sq, kSignalled);
    rig.write(stray);
    EXPECT_EQ(poll_all(rig), Outcomes{});
    EXPECT_EQ(QueueRig::rejected, T3_STATUS_INTERNAL);
  }
}

TEST(QueueEngine, OverflowIsSeenAfterAnyNumberOfLaps) {
  constexpr uint32_t kEntries = 8;
  for (uint32_t polled = 0; polled <= kEntries; polled++) {
    for (uint32_t burst = 1; burst <= 4 * kEntries + 1; burst++) {
      QueueRig rig(kEntries);
      for (uint32_t i = 0; i < polled; i++) {
        rig.write(QueueRig::read_response(T3_STAG_RTR));
        poll_all(rig);
      }
      QueueRig::post(rig.wq.sq, kSignalled);
      for (uint32_t i = 0; i < burst; i++) rig.write(QueueRig::sent(0));
      std::vector<t3_completion> seen;
      EXPECT_FALSE(t3_cq_is_idle(&rig.cq));
      EXPECT_EQ(rig.poll(1, seen), burst < kEntries) << polled << " then " << burst;
      EXPECT_EQ(rig.poll(1, seen), burst < kEntries) << "an overflow is for good";
    }
  }
}

TEST(QueueEngine, RingsLeaveRoomForHiddenCompletions) {
  EXPECT_GT(t3_cq_entries(1), 1U + T3_MAX_RECV_DEPTH + 1);
  EXPECT_EQ(t3_cq_entries(T3_MAX_CQE), static_cast<uint32_t>(T3_MAX_CQ_ENTRIES));
}

}  // namespace
