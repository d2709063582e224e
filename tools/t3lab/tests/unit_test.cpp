// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The lab's parts that need no guest.
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <csignal>

#include "guest/protocol.h"
#include "lab/card.h"
#include "lab/channel.h"
#include "lab/config.h"
#include "lab/directories.h"
#include "lab/error.h"
#include "lab/kernel_log.h"
#include "lab/perftest.h"
#include "lab/process.h"

namespace t3lab {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

std::string warning(const std::string& function, const std::string& caller) {
  return "[   20.1] ------------[ cut here ]------------\r\n"
         "[   20.2] WARNING: CPU: 0 PID: 9 at kernel/workqueue.c:4205 " +
         function + "+0x2c1/0x300\r\n[   20.3] Call Trace:\r\n[   20.4]  " + caller +
         "+0x52/0x80 [cxgb3]\r\n[   20.5] ---[ end trace 0000000000000000 ]---\r\n";
}

TEST(KernelLog, FindsEachKindOfReport) {
  for (const std::string headline :
       {"WARNING: possible circular locking dependency detected",
        "BUG: KASAN: slab-use-after-free in f+0x1/0x2", "kernel BUG at mm/slub.c:1!",
        "Oops: general protection fault", "Kernel panic - not syncing: x",
        "UBSAN: shift-out-of-bounds in a.c:1:2", "INFO: task rmmod:1 blocked for more than 120 s",
        "watchdog: BUG: soft lockup - CPU#0 stuck", "DMAR: [DMA Write NO_PASID] Request device",
        "kmemleak: 2 new suspected memory leaks"}) {
    const auto reports = find_kernel_reports("[ 1.0] fine\n[ 2.0] " + headline + "\nmore\n", false);
    ASSERT_THAT(reports, SizeIs(1)) << headline;
    EXPECT_EQ(reports[0].headline, headline);
  }
}

TEST(KernelLog, IgnoresOrdinaryLines) {
  EXPECT_THAT(find_kernel_reports("[ 0.1] RETBleed: WARNING: Spectre v2 mitigation\n"
                                  "[ 0.2] kmemleak: Kernel memory leak detector initialized\n"
                                  "[ 0.3] DMAR: IOMMU enabled\n",
                                  false),
              IsEmpty());
}

TEST(KernelLog, AllowsOnlyTheWarningOfStockCxgb3) {
  const std::string stock = warning("__flush_work", "t3_sge_stop");
  const std::string other_caller = warning("__flush_work", "remove_device");
  EXPECT_THAT(find_kernel_reports(stock + stock, false), IsEmpty());
  EXPECT_THAT(find_kernel_reports(other_caller + stock, false), SizeIs(1));
  EXPECT_THAT(find_kernel_reports(stock + warning("kfree", "t3_sge_stop"), false), SizeIs(1));
  EXPECT_THAT(find_kernel_reports(warning("__flush_work.isra.0", "t3_sge_stop"), false), IsEmpty());
  EXPECT_THAT(find_kernel_reports(warning("__flush_workqueue", "t3_sge_stop"), false), SizeIs(1));
}

TEST(KernelLog, WaitsForTheRestOfAWarningThatMayBeAllowed) {
  std::string log = warning("__flush_work", "t3_sge_stop");
  log.resize(log.find("t3_sge"));
  EXPECT_THAT(find_kernel_reports(log, true), IsEmpty());
  EXPECT_THAT(find_kernel_reports(log, false), SizeIs(1));
}

TEST(Config, ParsesMemorySizes) {
  EXPECT_EQ(parse_memory_size("512M"), 512);
  EXPECT_EQ(parse_memory_size("512"), 512);
  EXPECT_EQ(parse_memory_size("6G"), 6144);
  for (const char* bad : {"", "G", "-1G", "0", "1.5G", "6T", "4194305G", "99999999999999999999"}) {
    EXPECT_THROW(parse_memory_size(bad), BadConfig) << bad;
  }
}

TEST(Config, LetsTheUserOverrideTheLabsSwitches) {
  unsetenv("T3_EMU");
  EXPECT_THAT(emulator_switches({}), ElementsAre("strict_binding=on"));
  EXPECT_THAT(emulator_switches({.b = Device::siw, .bare = true}),
              ElementsAre(testing::StartsWith("delay=")));
  EXPECT_THAT(emulator_switches(
                  {.b = Device::siw, .bare = true, .emu = {"delay=0", "expect=x", "expect=y"}}),
              ElementsAre("delay=0", "expect=x,y"));
}

RC_GTEST_PROP(Protocol, SurvivesAnySplitOfTheStream, (const std::vector<std::string>& payloads)) {
  std::string sent;
  for (const std::string& data : payloads) sent += encode({MessageType::output, 7, -1, data});

  std::vector<std::string> received;
  for (std::string stream; !sent.empty();) {
    const auto size = *rc::gen::inRange<size_t>(1, 40);
    stream += sent.substr(0, size);
    sent.erase(0, size);
    while (const auto message = take_message(stream)) received.push_back(message->data);
  }
  RC_ASSERT(received == payloads);
}

TEST(Process, ReportsStatusAndBothStreams) {
  const Result result = run_program({"sh", "-c", "echo out; echo err >&2; exit 3"});
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.output, "out\nerr\n");
  EXPECT_EQ(run_program({"sh", "-c", "kill -TERM $$"}).status, 128 + SIGTERM);
  EXPECT_EQ(run_program({"/no/such/program"}).status, 127);
  EXPECT_THROW(run_program({"sleep", "1000"}, Seconds(0)), Timeout);
}

TEST(Process, TakesItsChildrenWithIt) {
  auto [ours, theirs] = socket_pair();
  LineChannel output(std::move(ours), "the shell");
  {
    const Process shell({"sh", "-c", "sleep 1000 & echo started; wait"},
                        {theirs.get(), theirs.get()});
    theirs = Fd();
    EXPECT_EQ(output.receive(Deadline(kDefaultTimeout)), "started");
  }
  // The stream ends only when the last process that holds it has gone.
  EXPECT_EQ(output.receive(Deadline(kDefaultTimeout)), std::nullopt);
}

class IdleCard : public testing::Test {
 protected:
  TemporaryDirectory directory_;
  Card card_{{.name = "the card",
              .socket_prefix = directory_.path() + "/card",
              .log = directory_.path() + "/log",
              .mac = mac_address(0, 0, 0),
              .wires = {"listen:" + directory_.path() + "/wire"},
              .switches = {},
              .pcap = {}}};
};

TEST_F(IdleCard, AnswersAndStopsCleanly) {
  EXPECT_EQ(card_.counter("violations"), 0);
  EXPECT_THROW(card_.counter("sheep"), Error);
  EXPECT_THROW(card_.set("colour=red"), Error);
  card_.stop();
  EXPECT_EQ(card_.fault(), std::nullopt);
}

TEST_F(IdleCard, IsAtFaultIfAnExpectedViolationNeverComes) {
  card_.set("expect=bad_close");
  EXPECT_EQ(card_.fault(), std::nullopt);
  card_.stop();
  EXPECT_THAT(card_.fault(), testing::Optional(testing::HasSubstr("bad_close did not occur")));
}

TEST(PerftestTable, YieldsOnlyResultRows) {
  const auto rows = parse_perftest(
      " local address: LID 0000 QPN 0x0021\n GID: 02:00:00:01:00:00\n"
      " #bytes  #iterations  BW peak[MiB/sec]  BW average[MiB/sec]  MsgRate[Mpps]\n"
      " 65536   1000         inf               120.50               0.001928\n"
      " 131072  1000         inf               inf                  -nan\n");
  ASSERT_THAT(rows, SizeIs(2));
  EXPECT_EQ(rows[0].bytes, 65536);
  EXPECT_EQ(rows[0].iterations, 1000);
  EXPECT_DOUBLE_EQ(rows[0].fourth, 120.5);
}

}  // namespace
}  // namespace t3lab
