// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The emulated card as a network interface, under stock cxgb3.
#include <gmock/gmock.h>

#include "fixture.h"

namespace t3lab {
namespace {

using std::to_string;
using testing::HasSubstr;

void expect_tcp_transfer(Host& from, Host& to) {
  const int port = fresh_port();
  Job sink = to.start("socat -u TCP4-LISTEN:" + to_string(port) + " - | cksum");
  to.wait_for_tcp_listener(port, &sink);
  // Any large file will do, and this one is in every guest's cache.
  const std::string sent =
      from.check("socat -u /bin/bash TCP4:$PEER:" + to_string(port) + "; cksum </bin/bash");
  EXPECT_EQ(sink.wait().output, sent);
}

void expect_traffic(Lab& lab) {
  for (const int mtu : {9000, 1500}) {
    SCOPED_TRACE("MTU " + to_string(mtu));
    for (Host* host : {&lab.a(), &lab.b()}) host->check("ip link set $IF mtu " + to_string(mtu));
    EXPECT_THAT(lab.a().check("ping -q -A -c 20 -w 100 -M do -s " + to_string(mtu - 28) + " $B"),
                HasSubstr("20 received"));
    expect_tcp_transfer(lab.a(), lab.b());
    expect_tcp_transfer(lab.b(), lab.a());
  }
}

using Ethernet = SystemTest;

TEST_F(Ethernet, StockCxgb3FindsAnRnic) {
  Host& host = shared_lab().a();
  EXPECT_THAT(host.kernel_log(), testing::ContainsRegex("Chelsio T310 .* RNIC"));
  EXPECT_THAT(host.kernel_log(), testing::Not(HasSubstr("failed to load cxgb3")));
  EXPECT_THAT(host.check("ethtool $IF"), HasSubstr("Link detected: yes"));
}

TEST_F(Ethernet, CarriesPingAndTcpBetweenCards) { expect_traffic(shared_lab()); }

TEST_F(Ethernet, CarriesPingAndTcpToVirtio) { expect_traffic(shared_lab({.b = Device::siw})); }

}  // namespace
}  // namespace t3lab
