// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Connection management as far as it depends on the host's network set-up. t3verbs has the rest.
#include <gmock/gmock.h>

#include <csignal>

#include "fixture.h"

namespace t3lab {
namespace {

using std::to_string;
using testing::HasSubstr;

constexpr const char* kParameters = "/sys/module/iw_cxgb3/parameters/";

std::string rping(const std::string& role, const std::string& address, int port,
                  const std::string& count = " -C 3") {
  return "rping " + role + " -V -a " + address + " -p " + to_string(port) + count;
}

void expect_pings(Host& client, const std::string& address, int port) {
  EXPECT_EQ(occurrences(client.check(rping("-c -v", address, port)), "ping data:"), 3);
}

void expect_connection(Host& server, Host& client, const std::string& address) {
  const int port = fresh_port();
  Job job = server.start(rping("-s", address, port));
  server.wait_for_listener(port, &job);
  expect_pings(client, address, port);
  EXPECT_TRUE(succeeded(job.wait()));
}

// After a failed connect rping does not exit: it joins a thread that waits for a completion.
void expect_failure(Host& host, const std::string& command, const std::string& message) {
  host.start(command).wait_for_output(message);
}

void wait_for_resource(Host& host, const std::string& line) {
  host.wait_until("grep -x '" + line + "' /sys/kernel/debug/iw_cxgb3/*/resources");
}

void wait_until_idle(Host& host) {
  host.wait_until(
      "[ \"$(grep -hE '^(connections|[as]?tids|l2_references|mpa_frames) ' "
      "/sys/kernel/debug/iw_cxgb3/*/resources | cut -d' ' -f2 | sort -u)\" = 0 ]");
}

std::string mac_of(Host& host) { return host.check("tr -d '\\n' </sys/class/net/$IF/address"); }

void add_vlan(Host& host, const std::string& address) {
  host.check("ip link add link $IF name vlan5 type vlan id 5; ip address add " + address +
             "/24 dev vlan5; ip link set vlan5 up");
}

using Connections = SystemTest;

TEST_F(Connections, BadParameterValuesAreRefused) {
  Host& host = shared_lab().a();
  const std::string before = host.check(std::string("grep -r . ") + kParameters);
  for (const std::string setting :
       {"mpa_rev=3", "peer2peer=2", "crc_enabled=-1", "markers_enabled=x", "rcv_win=1023",
        "rcv_win=16777216", "snd_win=0", "nocong=2", "cong_flavor=4", "ep_timeout_secs=0"}) {
    const Result result =
        host.run("s=" + setting + "; LC_ALL=C; echo ${s#*=} >" + kParameters + "${s%=*}");
    EXPECT_THAT(result.output, HasSubstr("Invalid argument")) << setting;
  }
  EXPECT_EQ(host.check(std::string("grep -r . ") + kParameters), before);
}

TEST_F(Connections, TracepointsFollowTheStates) {
  Lab& lab = shared_lab();
  const std::string tracing = "cd /sys/kernel/tracing; ";
  lab.a().check("mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing; " +
                tracing + ": >trace; echo 1 >events/iw_cxgb3_cm/enable");
  expect_connection(lab.a(), lab.b(), "$A");
  wait_until_idle(lab.a());
  const std::string trace = lab.a().check(tracing + "echo 0 >events/iw_cxgb3_cm/enable; cat trace");
  for (const char* step : {"local=192.0.2.1:", "new -> accepting", "awaiting-frame -> requested",
                           "starting -> established", "-> ended"}) {
    EXPECT_THAT(trace, HasSubstr(step));
  }
}

TEST_F(Connections, AnIpv6WildcardListenerServesIpv4) {
  Lab& lab = shared_lab();
  const int port = fresh_port();
  Job server = lab.a().start(rping("-s", "::", port));
  lab.a().wait_for_listener(port, &server);
  expect_pings(lab.b(), "$A", port);
  EXPECT_TRUE(succeeded(server.wait()));
}

TEST_F(Connections, AnIpv6PeerIsRefusedWithAReason) {
  Lab& lab = shared_lab();
  Host& host = lab.a();
  host.check(
      "sysctl -w net.ipv6.conf.$IF.disable_ipv6=0; "
      "ip address add 2001:db8::1/64 dev $IF nodad; "
      "ip neighbour add 2001:db8::2 dev $IF lladdr " +
      mac_of(lab.b()));
  expect_failure(host, rping("-c", "2001:db8::2", fresh_port()), "Address family not supported");
  host.check("ip neighbour del 2001:db8::2 dev $IF; ip address del 2001:db8::1/64 dev $IF");
}

TEST_F(Connections, RunOverAVlanAndEndWithIt) {
  Lab& lab = shared_lab();
  add_vlan(lab.a(), "10.5.0.1");
  add_vlan(lab.b(), "10.5.0.2");
  // The SYN is the first that host a hears of host b, so its accept has to wait for ARP.
  lab.b().check("ip neighbour add 10.5.0.1 dev vlan5 lladdr " + mac_of(lab.a()));
  expect_connection(lab.a(), lab.b(), "10.5.0.1");

  const int port = fresh_port();
  {
    Job server = lab.b().start(rping("-s", "10.5.0.2", port, ""));
    lab.b().wait_for_listener(port, &server);
    const Job client = lab.a().start(rping("-c", "10.5.0.2", port, ""));
    lab.a().wait_until("rdma resource show cm_id -dd | grep 'state established'");
    EXPECT_THAT(lab.a().check("rdma resource show cm_id -dd"),
                testing::AllOf(HasSubstr("to 10.5.0.2:"), HasSubstr("ready_to_receive 1")));
    lab.a().check("ip link del vlan5");
    wait_until_idle(lab.a());
  }
  lab.b().check("ip link del vlan5");
  wait_until_idle(lab.b());
}

TEST_F(Connections, ASynFromAnAddressThatIgnoresArpIsDropped) {
  Lab& lab = shared_lab();
  const int port = fresh_port();
  lab.b().check(
      "sysctl -w net.ipv4.conf.$IF.arp_ignore=8; ip address add 192.0.2.66/24 dev $IF; "
      "ip neighbour replace $A dev $IF lladdr " +
      mac_of(lab.a()));
  Job server = lab.a().start(rping("-s", "$A", port));
  lab.a().wait_for_listener(port, &server);
  Job client = lab.b().start(rping("-c -v -I 192.0.2.66", "$A", port));
  lab.a().wait_until("dmesg | grep 'from 192.0.2.66:.*does not answer ARP'");

  // A later copy of the SYN gets through.
  lab.b().check("sysctl -w net.ipv4.conf.$IF.arp_ignore=0");
  EXPECT_EQ(occurrences(client.wait().output, "ping data:"), 3);
  EXPECT_TRUE(succeeded(server.wait()));
  lab.b().check("ip neighbour del $A dev $IF; ip address del 192.0.2.66/24 dev $IF");
  wait_until_idle(lab.a());
}

// These need more links, or leave a connect in the card or a daemon running.
using ConnectionsApart = SystemTest;

TEST_F(ConnectionsApart, AnUnansweredConnectTimesOutAndDoesNotHoldUpUnloading) {
  Host& host = own_lab().a();
  const std::string connect = rping("-c", "192.0.2.77", fresh_port());
  const std::string timeout = std::string(kParameters) + "ep_timeout_secs";
  host.check("ip neighbour add 192.0.2.77 dev $IF lladdr 02:00:00:00:00:77; echo 1 >" + timeout);
  expect_failure(host, connect, "RDMA_CM_EVENT_UNREACHABLE, error -110");

  host.check("echo 3600 >" + timeout);
  Job waiting = host.start(connect);
  wait_for_resource(host, "atids 2");
  host.check("rmmod iw_cxgb3");
  waiting.wait_for_output("RDMA_CM_EVENT_");
}

TEST_F(ConnectionsApart, AWildcardListenerServesBothPortsOfTwoCards) {
  Lab& lab = shared_lab({.ports = 2, .cards = 2});
  const int port = fresh_port();
  Job server = lab.a().start(rping("-s -P", "0.0.0.0", port));
  lab.a().wait_until("[ $(cat /sys/kernel/debug/iw_cxgb3/*/resources | grep -cx 'stids 1') = 2 ]");
  for (int link = 0; link < 4; link++) {
    SCOPED_TRACE(link);
    expect_pings(lab.b(), lab.a().address(link), port);
  }
  server.signal(SIGKILL);
  server.wait();
  wait_until_idle(lab.a());
}

TEST_F(ConnectionsApart, ThePortMapperLetsTcpAndRdmaShareANumber) {
  Lab& lab = shared_lab({.ports = 2, .cards = 2});
  discard_labs();
  const int port = fresh_port();
  for (Host* host : {&lab.a(), &lab.b()}) {
    host->check("iwpmd >/dev/null 2>&1");
    host->wait_until("ss -Huln sport = 3935 | grep .");
  }
  Job tcp = lab.a().start("socat -u SYSTEM:'echo by TCP' TCP4-LISTEN:" + to_string(port));
  lab.a().wait_for_tcp_listener(port, &tcp);
  Job server = lab.a().start(rping("-s", "$A", port));
  wait_for_resource(lab.a(), "stids 1");

  EXPECT_EQ(lab.b().check("socat -u TCP4:$A:" + to_string(port) + " -"), "by TCP\n");
  expect_pings(lab.b(), "$A", port);
  EXPECT_TRUE(succeeded(server.wait()));
}

}  // namespace
}  // namespace t3lab
