// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The verbs that only kernel consumers have. The cases are in the module t3kverbs.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <iostream>
#include <optional>

#include "harness/fixture.h"
#include "harness/system.h"

namespace t3verbs {
namespace {

constexpr const char* kRunFile = "/sys/kernel/debug/t3kverbs/run";
constexpr const char* kCasesFile = "/sys/kernel/debug/t3kverbs/cases";

struct KernelCase {
  const char* name;
  std::optional<Feature> needs = std::nullopt;
};

constexpr auto kCases = std::to_array<KernelCase>({
    {"LocalDmaKeyInEverySegmentCount"},
    {"LocalDmaKeyInALongMessage"},
    {"WorkWithoutSegments", Feature::kEmptyRead},
    {"InlineData"},
    {"SignalAll", Feature::kOrderBehindReads},
    {"BadRequestsAreRefused", Feature::kT3Limits},
    {"ConnectWithTooManyReads", Feature::kT3Limits},
    {"EveryListLength"},
    {"ContiguousPagesAndMovedAddresses"},
    {"RemoteAccessAndInvalidation"},
    {"ReceiveIntoARegistration"},
    {"RemappingWhileRequestsWait", Feature::kWaitingRegistrations},
    {"RegistrationBehindAReadOfItsRegion", Feature::kWaitingRegistrations},
    {"ManyRegistrationsCompleteInOrder"},
    {"WaitingRegistrationsAreFlushedInOrder", Feature::kFlushInOrder},
    {"WaitingRegistrationsAreAbandoned", Feature::kWaitingRegistrations},
    {"ARegistrationWakesAnArmedCq"},
    {"LocalInvalidateEndsAShortList", Feature::kT3Errors},
    {"LocalInvalidateEndsALongList", Feature::kT3Errors},
    {"ReadWithInvalidateEndsALongList", Feature::kT3Errors},
    {"ANewKeyEndsTheOldOne", Feature::kT3Errors},
    {"LimitsOfARegion", Feature::kT3Limits},
    {"DrainWithoutAConnection"},
    {"DrainWhileBusy", Feature::kFlushInOrder},
    {"DrainWhileClosing", Feature::kFlushInOrder},
    {"DrainWhileTerminating", Feature::kFlushInOrder},
    {"DrainWhileThePeerAborts", Feature::kFlushInOrder},
    {"MissedEventsAreReported"},
    {"NoWakeupIsLost"},
    {"ArmingInALoop"},
    {"Overflow", Feature::kT3Errors},
});

class KernelModule : public TwoHosts {
 protected:
  void SetUp() override {
    TwoHosts::SetUp();
    const bool loaded = access(kRunFile, W_OK) == 0;
    if (exchange(loaded ? 1 : 0) == 0 || !loaded) {
      GTEST_SKIP() << "needs root, debugfs and 'modprobe t3kverbs' on both hosts";
    }
  }

  void run(const KernelCase& one) {
    if (one.needs) {
      SKIP_FOR(lacks(Side::kBoth, *one.needs));
    }
    // Only a T3 sends an FPDU of its own accord, for the responder to miss.
    if (session().here().family != session().there().family) {
      NEEDS(kPassive, kFirstFpduSeen);
    }
    const Socket socket = second_side_channel();
    const std::string command =
        std::string(one.name) + (passive() ? " 1 " : " 0 ") + std::to_string(socket.fd()) + " " +
        session().local_address().host() + " " + session().other_address().host() + " " +
        std::to_string(session().next_port()) + " " + std::to_string(patience().count());
    const Descriptor file(open(kRunFile, O_RDWR | O_CLOEXEC));
    check(write(file.get(), command.data(), command.size()) < 0 ? -1 : 0, kRunFile);
    std::array<char, 512> reply{};
    check(read(file.get(), reply.data(), reply.size() - 1) < 0 ? -1 : 0, kRunFile);

    const std::string verdict = reply.data();
    const std::string passed = "passed ";
    ASSERT_TRUE(verdict.starts_with(passed)) << verdict;
    if (verdict.size() > passed.size()) {
      RecordProperty("measured", verdict.substr(passed.size()));
      std::cout << verdict.substr(passed.size()) << '\n';
    }
  }

 private:
  // The module ends a case by closing its side channel, so each case gets a new one.
  static Socket second_side_channel() {
    Socket socket = Socket::tcp();
    if (passive()) {
      check(socket.try_listen(session().local_address()), "listen");
      tell(socket.local_address().port());
      socket = socket.accept();
    } else {
      const auto port = static_cast<uint16_t>(hear());
      check(socket.try_connect(session().other_address().with_port(port)), "connect");
    }
    const timeval limit{std::chrono::ceil<std::chrono::seconds>(4 * patience()).count(), 0};
    check(setsockopt(socket.fd(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit), "SO_RCVTIMEO");
    return socket;
  }
};

TEST_F(KernelModule, HasNoCaseThatIsNotRun) {
  std::string expected;
  for (const KernelCase& one : kCases) expected += std::string(one.name) + "\n";
  EXPECT_EQ(read_file(kCasesFile) + "\n", expected);
}

class Kernel : public KernelModule, public ::testing::WithParamInterface<KernelCase> {};

TEST_P(Kernel, Verbs) { run(GetParam()); }

INSTANTIATE_TEST_SUITE_P(, Kernel, ::testing::ValuesIn(kCases), name_of_case<KernelCase>);

}  // namespace
}  // namespace t3verbs
