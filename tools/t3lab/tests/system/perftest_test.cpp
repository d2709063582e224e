// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/perftest.h"

#include <gmock/gmock.h>

#include "fixture.h"

namespace t3lab {
namespace {

// The fewest that perftest accepts.
constexpr int kIterations = 5;

class Perftest : public SystemTest {
 protected:
  void expect_every_size(const std::string& program) {
    Lab& lab = shared_lab();
    const int port = fresh_port();
    const std::string command = program + " -R -F -a -d $DEV -n " + std::to_string(kIterations) +
                                " -p " + std::to_string(port);
    const Exchange exchange = serve_and_connect(lab.a(), command, lab.b(), command + " $A", port);

    const std::vector<PerftestRow> rows = parse_perftest(exchange.client.output);
    ASSERT_EQ(rows.size(), 23) << "2 bytes to 8 MiB\n" << exchange.client.output;
    for (size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(rows[i].bytes, uint64_t{2} << i);
      EXPECT_EQ(rows[i].iterations, kIterations);
    }
  }
};

TEST_F(Perftest, SendBandwidth) { expect_every_size("ib_send_bw"); }
TEST_F(Perftest, WriteBandwidth) { expect_every_size("ib_write_bw"); }
TEST_F(Perftest, ReadBandwidth) { expect_every_size("ib_read_bw"); }
TEST_F(Perftest, SendLatency) { expect_every_size("ib_send_lat"); }
TEST_F(Perftest, WriteLatency) { expect_every_size("ib_write_lat"); }
TEST_F(Perftest, ReadLatency) { expect_every_size("ib_read_lat"); }

// perftest offers no events for writes.
TEST_F(Perftest, SendBandwidthWithEvents) { expect_every_size("ib_send_bw -e"); }
TEST_F(Perftest, ReadBandwidthWithEvents) { expect_every_size("ib_read_bw -e"); }
TEST_F(Perftest, SendLatencyWithEvents) { expect_every_size("ib_send_lat -e"); }
TEST_F(Perftest, ReadLatencyWithEvents) { expect_every_size("ib_read_lat -e"); }

}  // namespace
}  // namespace t3lab
