// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Events that come from outside a connection, and connects that the network defeats.
#include <gmock/gmock.h>

#include "fixture.h"

namespace t3lab {
namespace {

using std::to_string;
using testing::HasSubstr;

using Events = SystemTest;

void load_driver(Host& host) {
  host.check("modprobe iw_cxgb3");
  host.wait_until("ibv_devinfo -d $DEV | grep PORT_ACTIVE");
}

void reload_driver(Host& host) {
  host.check("rmmod iw_cxgb3");
  load_driver(host);
}

TEST_F(Events, TheExampleLoopServesAllChannelsAndWakesThroughAPipe) {
  Lab& lab = shared_lab();
  const int port = fresh_port();
  lab.a().check("rm -f /tmp/wake; mkfifo /tmp/wake");
  Job server = lab.a().start("event_loop server $A " + to_string(port) + " <>/tmp/wake");
  lab.a().wait_for_listener(port, &server);
  EXPECT_THAT(lab.b().check("event_loop client $A " + to_string(port)),
              HasSubstr("disconnected after 10 messages"));

  lab.a().check("ip link set $IF down");
  server.wait_for_output("event: port error");
  lab.a().check("ip link set $IF up");
  server.wait_for_output("event: port active");

  lab.a().check("echo >/tmp/wake");
  const Result result = server.wait();
  EXPECT_TRUE(succeeded(result));
  EXPECT_THAT(result.output, HasSubstr("woken after 10 messages"));
  lab.b().wait_until("ping -c1 -W1 $A");
}

TEST_F(Events, RemovalReleasesBlockedThreadsAfterOnePortEventOfEachKind) {
  Lab& lab = shared_lab();
  Host& host = lab.a();
  Job blocked = host.start("t3probe block $DEV");
  blocked.wait_for_output("blocking");
  host.check("ip link set $IF down");
  blocked.wait_for_output("port error 1");
  host.check("ip link set $IF up");
  blocked.wait_for_output("port active 1");

  reload_driver(host);
  const Result result = blocked.wait();
  EXPECT_TRUE(succeeded(result));
  EXPECT_EQ(occurrences(result.output, "port error"), 1);
  EXPECT_EQ(occurrences(result.output, "port active"), 1);
  EXPECT_THAT(result.output, HasSubstr("local catastrophic error"));
  EXPECT_THAT(result.output, HasSubstr("ibv_get_cq_event: Input/output error"));
  lab.b().wait_until("ping -c1 -W1 $A");
}

TEST_F(Events, NoManagementDatagramsAndNoIpoib) {
  Host& host = shared_lab().a();
  const std::string interfaces = host.check("ls /sys/class/net");
  const auto expect_nothing_new = [&] {
    EXPECT_EQ(host.check("ls /sys/class/net"), interfaces);
    EXPECT_EQ(host.check("ls /sys/class/infiniband_mad"), "abi_version\n");
    // A MAD agent would have the special QPs.
    EXPECT_EQ(host.check("rdma resource show qp"), "");
  };
  host.check("modprobe -a ib_umad ib_ipoib");
  expect_nothing_new();
  reload_driver(host);
  expect_nothing_new();
  host.check("rmmod ib_umad ib_ipoib");
}

TEST_F(Events, AnOldModprobeFileStillLoads) {
  Host& host = shared_lab().a();
  const std::vector<std::string> settings{
      "peer2peer=1",    "mpa_rev=1", "crc_enabled=0", "markers_enabled=1", "rcv_win=131072",
      "snd_win=131072", "nocong=1",  "cong_flavor=2", "ep_timeout_secs=10"};
  std::string line = "options iw_cxgb3";
  for (const std::string& setting : settings) line += " " + setting;
  host.check("mkdir -p /etc/modprobe.d; echo " + line + " >/etc/modprobe.d/old.conf");
  reload_driver(host);
  const std::string values = host.check("cd /sys/module/iw_cxgb3/parameters; grep . * | tr : =");
  for (const std::string& setting : settings) EXPECT_THAT(values, HasSubstr(setting + "\n"));

  host.check("rm /etc/modprobe.d/old.conf; rmmod iw_cxgb3");
  EXPECT_THAT(host.run("modprobe iw_cxgb3 mpa_rev=7").output, HasSubstr("Invalid argument"));
  load_driver(host);
}

// rdma_cm looks for route and neighbour itself, so they vanish after it has done so.
TEST_F(Events, AConnectFailsWhenItsRouteOrNeighbourHasGone) {
  Host& host = shared_lab().a();
  const std::string neighbour = "ip neighbour replace 192.0.2.88 dev $IF lladdr 02:00:00:00:00:88";
  host.check(neighbour + "; ip route add 198.51.100.1 via 192.0.2.88");
  const Result no_route = host.run("t3probe connect 198.51.100.1 1 'ip route del 198.51.100.1'");
  EXPECT_EQ(no_route.status, 1);
  EXPECT_THAT(no_route.output, testing::ContainsRegex("unreachable|No route"));

  const Result no_arp =
      host.run("t3probe connect 192.0.2.88 1 \"ip neighbour del 192.0.2.88 dev $IF\"");
  EXPECT_EQ(no_arp.status, 1);
  EXPECT_THAT(no_arp.output, HasSubstr("No route to host"));
  host.wait_until("grep -x 'atids 0' /sys/kernel/debug/iw_cxgb3/*/resources");
}

TEST_F(Events, TheReportSaysWhyThereIsNoDevice) {
  Host& host = shared_lab().a();
  const auto expect_reason = [&](const std::string& words) {
    const Result result = host.run("t3verbs --report /tmp/report.txt");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.output, HasSubstr(words));
    EXPECT_THAT(host.check("cat /tmp/report.txt"), HasSubstr(words));
  };
  host.check("t3verbs --report /tmp/report.txt; mv /etc/libibverbs.d/iw_cxgb3.driver /tmp");
  expect_reason("no provider");
  host.check("mv /tmp/iw_cxgb3.driver /etc/libibverbs.d; rmmod iw_cxgb3");
  expect_reason("modprobe iw_cxgb3");
  host.check("rmmod cxgb3; modprobe cxgb3 ofld_disable=1; insmod $(modinfo -n iw_cxgb3)");
  expect_reason("offload is disabled");
  host.check("echo 0 >/sys/module/cxgb3/parameters/ofld_disable");
  expect_reason("ip link set");
  host.check("ip address add $A/24 dev $IF; ip link set $IF up");
  host.wait_until("ibv_devinfo -d $DEV | grep PORT_ACTIVE");
  host.wait_until("ping -c1 -W1 $B");
}

}  // namespace
}  // namespace t3lab
