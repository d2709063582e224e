// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// librdmacm's example programs, which verify their data, in each arrangement of the lab.
#include <gmock/gmock.h>

#include "fixture.h"

namespace t3lab {
namespace {

using std::to_string;
using testing::HasSubstr;

constexpr int kPings = 100;

void expect_rping(Host& server, Host& client, int link = 0) {
  const int port = fresh_port();
  const std::string options = " -V -S 65535 -C " + to_string(kPings) + " -a " +
                              server.address(link) + " -p " + to_string(port);
  // rping exits with 0 after some failures, so count the pings that it has compared.
  const Exchange exchange = serve_and_connect(
      server, "rping -s" + options, client,
      "rping -c -v" + options + " >/tmp/pings && grep -c '^ping data: rdma-ping-' /tmp/pings",
      port);
  EXPECT_THAT("\n" + exchange.client.output, testing::EndsWith("\n" + to_string(kPings) + "\n"));
}

void expect_rping_both_ways(Lab& lab) {
  expect_rping(lab.a(), lab.b());
  expect_rping(lab.b(), lab.a());
}

using Rping = SystemTest;

TEST_F(Rping, MovesVerifiedData) { expect_rping_both_ways(shared_lab()); }

TEST_F(Rping, ServesSiw) {
  Lab& lab = shared_lab({.b = Device::siw});
  expect_rping(lab.a(), lab.b());
}

TEST_F(Rping, CallsSiw) {
  Lab& lab = shared_lab({.b = Device::siw});
  expect_rping(lab.b(), lab.a());
}

TEST_F(Rping, WorksBehindAnIommu) {
  Lab& lab = own_lab({.iommu = true});
  ASSERT_THAT(lab.a().check("cat /sys/class/net/$IF/device/iommu_group/type"),
              testing::StartsWith("DMA"));
  expect_rping_both_ways(lab);
}

TEST_F(Rping, WorksWithMemoryAbove4GiB) {
  Lab& lab = own_lab({.memory_mib = 6144});
  // Linux hands out this zone first.
  ASSERT_GT(std::stoul(lab.a().check("awk '/^Node/ { zone = $4 } "
                                     "zone == \"Normal\" && $1 == \"managed\" { print $2 }' "
                                     "/proc/zoneinfo")),
            (3UL << 30) / 4096);
  expect_rping_both_ways(lab);
}

using RdmacmExamples = SystemTest;

TEST_F(RdmacmExamples, UcmatoseRunsFourConnections) {
  Lab& lab = shared_lab();
  const int port = fresh_port();
  const std::string command = "ucmatose -c 4 -C 10 -S 1000 -p " + to_string(port);
  const Exchange exchange = serve_and_connect(lab.a(), command, lab.b(), command + " -s $A", port);
  EXPECT_THAT(exchange.server.output, HasSubstr("data transfers complete"));
  EXPECT_THAT(exchange.client.output, HasSubstr("data transfers complete"));
}

TEST_F(RdmacmExamples, RdmaServerAnswersRdmaClient) {
  Lab& lab = shared_lab();
  const int port = fresh_port();
  const std::string option = " -p " + to_string(port);
  const Exchange exchange = serve_and_connect(lab.a(), "rdma_server" + option, lab.b(),
                                              "rdma_client -s $A" + option, port);
  EXPECT_THAT(exchange.server.output, HasSubstr("rdma_server: end 0"));
  EXPECT_THAT(exchange.client.output, HasSubstr("rdma_client: end 0"));
}

}  // namespace
}  // namespace t3lab
