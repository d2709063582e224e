// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Exact counts of system calls and of what reaches the card. Times are for `make bench`.
#include "../../../bench/phases.h"
#include "fixture.h"

namespace t3lab {
namespace {

constexpr int kRingSlots = 256;

class Costs : public SystemTest {
 protected:
  void measure(const std::string& suites) {
    phases_ = t3bench::run_phases(shared_lab(), fresh_port(), suites, t3bench::Tracing::strace);
  }

  [[nodiscard]] double each(const std::string& phase, const std::string& figure) const {
    return phases_.at(phase).at(figure) / phases_.at(phase).at("operations");
  }

  void expect_each(const std::string& phase, const std::string& figure, int count) const {
    EXPECT_EQ(each(phase, figure), count) << figure << " in " << phase;
  }

  void expect_in_all(const std::string& phase, const std::string& figure, int count) const {
    EXPECT_EQ(phases_.at(phase).at(figure), count) << figure << " in " << phase;
  }

 private:
  std::map<std::string, t3bench::Costs> phases_;
};

TEST_F(Costs, PostingRingsOnceAndNeverEntersTheKernel) {
  measure("posting");
  for (const std::string phase : {"write", "write_chain", "receive"}) {
    expect_each(phase, "system_calls", 0);
    expect_each(phase, "user_doorbells", 1);
  }
  expect_each("write", "rdma_writes", 1);
  expect_each("write_chain", "rdma_writes", 16);
}

TEST_F(Costs, OnlyAWiderArmingReachesTheKernelAndTheCard) {
  measure("arming");
  for (const std::string figure : {"system_calls", "cq_arms"}) {
    expect_each("arm_idle", figure, 1);
    expect_each("arm_wider", figure, 1);
    expect_each("arm_again", figure, 0);
    expect_in_all("arm_waiting", figure, 1);
  }
}

TEST_F(Costs, RegisteringTakesOneNoticeAndOneMoreForEachFullRing) {
  measure("registration");
  expect_each("register_4k", "control_qp_completions", 1);
  expect_each("register_1m", "control_qp_completions", 1);
  // 343 slots, unless the pages happen to form larger ones.
  const int slots = static_cast<int>(each("register_16m", "control_qp_writes"));
  ASSERT_GT(slots, 0);
  expect_each("register_16m", "control_qp_completions", (slots + kRingSlots - 1) / kRingSlots);
}

}  // namespace
}  // namespace t3lab
