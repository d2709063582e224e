// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// t3verbs between the lab's hosts.
#include <gmock/gmock.h>

#include "fixture.h"
#include "resources.h"

namespace t3lab {
namespace {

using std::to_string;
using testing::HasSubstr;
using testing::Not;

constexpr Seconds kSuiteTimeout(600);
constexpr Seconds kSlowSuiteTimeout(3000);

// What does not depend on how siw makes and ends connections, where it has races of its own.
constexpr const char* kDataPath = " --gtest_filter='Transfer.*'";
// What depends on when the card does things.
constexpr const char* kTimingSensitive =
    " --gtest_filter='Ordering.*:RandomWork.*:Arming.*:Flush*:Kernel.*:Connection.*First*"
    "-*EveryListLength'";

class Verbs : public SystemTest {
 protected:
  // Returns the output of the passive host and then of the active one.
  std::string run_t3verbs(Host& passive, Host& active, const std::string& options,
                          Seconds timeout = kSuiteTimeout, int link = 0) {
    const std::string command = "modprobe t3kverbs && " + environment_ +
                                " t3verbs --allow-tuning --gtest_brief=1" + options;
    Job listening = passive.start(command + " --listen " + passive.address(link));
    Job connecting = active.start(command + " --connect " + passive.address(link));
    const Result of_active = connecting.wait(timeout);
    const Result of_passive = listening.wait(timeout);
    EXPECT_TRUE(succeeded(of_passive)) << "on the passive host " << passive.name();
    EXPECT_TRUE(succeeded(of_active)) << "on the active host " << active.name();

    for (Host* host : {&passive, &active}) wait_for_resources(*host);
    return of_passive.output + of_active.output;
  }

  void run_whole_suite(Lab& lab, const std::string& options = "") {
    const std::string output = run_t3verbs(lab.a(), lab.b(), options);
    EXPECT_THAT(output, Not(HasSubstr("SKIPPED"))) << "between two T3s every test applies";
  }

  static void set_on_both_cards(Lab& lab, const std::string& setting) {
    lab.a().card().set(setting);
    lab.b().card().set(setting);
  }

  void run_with_quirks(int seed) {
    Lab& lab = shared_lab();
    lab.a().card().set("quirks=" + to_string(seed));
    lab.b().card().set("quirks=" + to_string(seed + 1));
    run_whole_suite(lab, " --seed " + to_string(seed));
  }

  std::string environment_;
};

TEST_F(Verbs, PassBetweenTwoCardsAndLeaveAReport) {
  Lab& lab = shared_lab();
  run_whole_suite(lab, " --junit /tmp/junit.xml --report /tmp/report.txt");
  EXPECT_THAT(lab.a().check("head -2 /tmp/junit.xml"), HasSubstr("failures=\"0\""));

  const std::string report = lab.a().check("cat /tmp/report.txt");
  for (const char* fact : {"Linux version", "fw_ver: 7.", "parameters/mpa_rev: 2", "libibverbs.so",
                           "Transfer.SendsOfAwkwardLengths: passed", "held      a fence waits"}) {
    EXPECT_THAT(report, HasSubstr(fact));
  }
  EXPECT_THAT(report, Not(HasSubstr("not tried")));
}

// The two cards draw different quirks.
TEST_F(Verbs, PassWithQuirks1And2) { run_with_quirks(1); }

TEST_F(Verbs, PassWithQuirks3And4) { run_with_quirks(3); }

TEST_F(Verbs, PassOnALaggingCard) {
  Lab& lab = shared_lab();
  const auto before = lab.b().card().counters();
  const std::vector<std::string> lags{"cqe_delay", "read_delay", "control_qp_delay"};
  for (const std::string& lag : lags) set_on_both_cards(lab, lag + "=1ms");
  run_whole_suite(lab, kTimingSensitive);
  for (const std::string& lag : lags) set_on_both_cards(lab, lag + "=0");

  // The ring lags while the control queue does not.
  set_on_both_cards(lab, "ring_delay=2ms");
  run_whole_suite(lab, " --gtest_filter='Kernel.*Regist*:Kernel.*Remapping*'");

  for (const char* race : {"cqes_behind_arm", "rdma_reads_overtaken", "assumed_registrations"}) {
    EXPECT_GT(lab.b().card().counter(race), before.at(race)) << race << ": it never happened";
  }
}

TEST_F(Verbs, ArmingSurvivesErrorsInTheRing) {
  Lab& lab = shared_lab();
  set_on_both_cards(lab, "error_cqes=on");
  run_whole_suite(lab, " --gtest_filter='Arming.Survives*'");
}

TEST_F(Verbs, DataPathPassesAgainstSiwInBothRoles) {
  Lab& lab = shared_lab({.b = Device::siw});
  run_t3verbs(lab.a(), lab.b(), kDataPath);
  run_t3verbs(lab.b(), lab.a(), kDataPath);
}

TEST_F(Verbs, RearmingAnArmedCqDoesNotTouchTheCard) {
  Lab& lab = shared_lab();
  const uint64_t before = lab.b().card().counter("cq_arms");
  const std::string output = run_t3verbs(lab.a(), lab.b(), " --gtest_filter='*/ArmingInALoop'");
  EXPECT_THAT(output, HasSubstr("ib_req_notify_cq: idle"));
  // The case arms 4000 times in a loop, and about 40 times for real.
  EXPECT_LT(lab.b().card().counter("cq_arms") - before, 100U);
}

TEST_F(Verbs, AFailureOnOneHostFailsThatTestOnBothAndTheRunGoesOn) {
  Lab& lab = shared_lab();
  // Host a alone cannot register the first test's 1 MiB.
  const std::string options = " --gtest_filter='Transfer.MessagesLarger*:Transfer.SmallRings*'";
  Job a = lab.a().start("ulimit -l 512; setpriv --bounding-set -ipc_lock t3verbs --listen $A" +
                        options);
  Job b = lab.b().start("t3verbs --connect $A" + options);
  for (const Result& result : {a.wait(), b.wait()}) {
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.output, HasSubstr("ibv_reg_mr: Cannot allocate memory"));
    EXPECT_THAT(result.output, HasSubstr("[  FAILED  ] Transfer.MessagesLarger"));
    EXPECT_THAT(result.output, HasSubstr("[       OK ] Transfer.SmallRings"));
  }
}

class VerbsSlow : public Verbs {};

TEST_F(VerbsSlow, SlowSuitesPass) {
  Lab& lab = own_lab({.memory_mib = 2048});
  const std::string output =
      run_t3verbs(lab.a(), lab.b(), " --gtest_filter='*Slow*'", kSlowSuiteTimeout);
  EXPECT_THAT(output, Not(HasSubstr("SKIPPED")));
}

TEST_F(VerbsSlow, PassWithMoreQuirks) {
  for (int seed = 5; seed < 20 && !HasFailure(); seed += 2) {
    SCOPED_TRACE("quirks " + to_string(seed) + " and " + to_string(seed + 1));
    run_with_quirks(seed);
  }
}

// With an IOMMU, a ring that is freed too early is a violation at the card's next access.
TEST_F(VerbsSlow, PassBehindAnIommuWithSlowAborts) {
  run_whole_suite(
      own_lab({.iommu = true, .cpus = 2, .emu = {"offload_delay=5ms", "abort_gap=20ms"}}));
}

TEST_F(VerbsSlow, PassOnTheSecondPortWithJumboFrames) {
  Lab& lab = own_lab({.ports = 2, .mtu = 9000});
  EXPECT_THAT(run_t3verbs(lab.a(), lab.b(), "", kSuiteTimeout, 1), Not(HasSubstr("SKIPPED")));
}

TEST_F(VerbsSlow, AllPassesAgainstSiwInBothRoles) {
  Lab& lab = own_lab({.b = Device::siw});
  run_t3verbs(lab.a(), lab.b(), "");
  run_t3verbs(lab.b(), lab.a(), "");
}

TEST_F(VerbsSlow, PassOnTheDebugKernel) {
  Lab& lab = shared_lab({.kernel = "debug"});
  run_whole_suite(lab, " --timeout 240");
  report_trial("t3verbs under KASAN, UBSAN, lockdep and kmemleak", "nothing");
}

TEST_F(VerbsSlow, PassWithSanitizedEmulatorAndProvider) {
  for (const char* program : {"t3emu_test", "core_test"}) {
    EXPECT_TRUE(succeeded(run_program(
        {std::string("/src/build/sanitized/tests/") + program, "--gtest_brief=1"}, kSuiteTimeout)));
  }
  Lab& lab = own_lab({.memory_mib = 2048, .sanitized = true});
  environment_ = "LD_PRELOAD=$(gcc -print-file-name=libasan.so)";
  for (Host* host : {&lab.a(), &lab.b()}) {
    host->check("ln -sf /src/build/sanitized/provider/*.so /usr/lib/x86_64-linux-gnu/libibverbs");
    EXPECT_THAT(host->check("LD_DEBUG=libs " + environment_ + " ibv_devinfo 2>&1"),
                HasSubstr("libubsan"));
  }
  run_whole_suite(lab);
  report_trial("t3verbs, with the emulator and the provider under ASan and UBSan", "nothing");
}

// A check on the tests themselves.
TEST_F(VerbsSlow, PassBetweenTwoSiwHosts) {
  Lab& lab = own_lab({.a = Device::siw, .b = Device::siw});
  run_t3verbs(lab.a(), lab.b(), "");
}

}  // namespace
}  // namespace t3lab
