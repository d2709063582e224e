// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the other system tests take for granted about hosts and jobs.
#include <gmock/gmock.h>

#include <csignal>

#include "fixture.h"

namespace t3lab {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Hosts : public SystemTest {
 protected:
  Lab& lab_ = shared_lab({.a = Device::siw, .b = Device::siw});
};

TEST_F(Hosts, KnowTheirAddressesAndDevices) {
  const std::string command = "echo $HOSTNAME $A $B $SELF $PEER; ip -br -4 address show $IF";
  EXPECT_THAT(lab_.a().check(command),
              testing::MatchesRegex("a 192.0.2.1 192.0.2.2 192.0.2.1 192.0.2.2\n.*192.0.2.1/24.*"));
  EXPECT_THAT(lab_.b().check(command),
              testing::MatchesRegex("b 192.0.2.1 192.0.2.2 192.0.2.2 192.0.2.1\n.*192.0.2.2/24.*"));
  EXPECT_THAT(lab_.b().check("ibv_devinfo -d $DEV"), HasSubstr("PORT_ACTIVE"));
}

TEST_F(Hosts, HaveNoRouteBeyondEachOther) {
  EXPECT_EQ(lab_.a().check("ip -4 route | cut -d' ' -f1"), "192.0.2.0/24\n");
}

TEST_F(Hosts, CanWriteTheirOwnRootButNotTheCheckout) {
  lab_.a().check("touch /usr/written");
  EXPECT_NE(lab_.b().run("test -e /usr/written").status, 0);
  EXPECT_THAT(lab_.a().run("touch /src/written").output, HasSubstr("Read-only"));
}

TEST_F(Hosts, ReturnStatusAndAllOutput) {
  const Result result = lab_.a().run("seq 100000; echo last >&2; exit 7");
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(occurrences(result.output, "\n"), 100001);
  EXPECT_THAT(result.output, testing::EndsWith("\n100000\nlast\n"));
}

TEST_F(Hosts, DoNotWaitForBackgroundProcesses) {
  const std::string pid = lab_.a().check("sleep 1000 & echo $!");
  EXPECT_TRUE(succeeded(lab_.a().run("kill " + pid)));
}

TEST_F(Hosts, SignalWholeJobs) {
  Job job = lab_.a().start("sleep 1000 & echo $!; wait");
  job.wait_for_output("\n");
  EXPECT_THROW(job.wait(Seconds(0)), Timeout);
  job.signal(SIGKILL);
  EXPECT_EQ(job.wait().status, 128 + SIGKILL);
  lab_.a().wait_until("! kill -0 " + job.output());
}

TEST_F(Hosts, NoticeAServerThatEndsBeforeItListens) {
  const Job server = lab_.a().start("echo no such device; exit 1");
  EXPECT_THAT([&] { lab_.a().wait_for_listener(fresh_port(), &server); },
              ThrowsMessage<Error>(HasSubstr("no such device")));
}

TEST_F(Hosts, RunRpingOnceTheServerListens) {
  const int port = fresh_port();
  const std::string options = " -a $A -v -V -C 3 -p " + std::to_string(port);
  const Exchange exchange =
      serve_and_connect(lab_.a(), "rping -s" + options, lab_.b(), "rping -c" + options, port);
  EXPECT_EQ(occurrences(exchange.client.output, "ping data:"), 3);
}

TEST_F(Hosts, AnswerOnTheirMonitor) {
  EXPECT_THAT(lab_.b().monitor().execute("query-status"), HasSubstr(R"("running":true)"));
  EXPECT_THROW(lab_.b().monitor().execute("no-such-command"), Error);
}

}  // namespace
}  // namespace t3lab
