// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/perftest.h"

#include <gmock/gmock.h>

#include "fixture.h"

namespace t3lab {
namespace {

// The fewest that perftest accepts.
constexpr int kIterations = 5;

void expect_every_size(const Result& client) {
  ASSERT_TRUE(succeeded(client));
  const std::vector<PerftestRow> rows = parse_perftest(client.output);
  ASSERT_EQ(rows.size(), 23) << "2 bytes to 8 MiB\n" << client.output;
  for (size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(rows[i].bytes, uint64_t{2} << i);
    EXPECT_EQ(rows[i].iterations, kIterations);
  }
}

class Perftest : public SystemTest {
 protected:
  // Together, because each spends five seconds just calibrating its clock.
  void run_together(const std::vector<std::string>& programs) {
    Lab& lab = shared_lab();
    std::vector<Job> servers;
    std::vector<Job> clients;
    for (const std::string& program : programs) {
      const int port = fresh_port();
      const std::string command = "stdbuf -oL " + program + " -R -F -a -d $DEV -n " +
                                  std::to_string(kIterations) + " -p " + std::to_string(port);
      servers.push_back(lab.a().start(command));
      lab.a().wait_for_listener(port, &servers.back());
      clients.push_back(lab.b().start(command + " $A"));
    }
    for (size_t i = 0; i < programs.size(); ++i) {
      SCOPED_TRACE(programs[i]);
      ASSERT_NO_FATAL_FAILURE(expect_every_size(clients[i].wait(Seconds(300))));
      EXPECT_TRUE(succeeded(servers[i].wait()));
    }
  }
};

TEST_F(Perftest, Bandwidth) { run_together({"ib_send_bw", "ib_write_bw", "ib_read_bw"}); }

TEST_F(Perftest, Latency) { run_together({"ib_send_lat", "ib_write_lat", "ib_read_lat"}); }

// The size of the card's doorbell space decides how many QPs share a page of it.
TEST_F(Perftest, SlowManyQpsWithAnyDoorbellSpace) {
  for (const char* size : {"bar2_size=1", "bar2_size=256"}) {
    Lab& lab = own_lab({.emu = {size}});
    const int port = fresh_port();
    const std::string command =
        "ib_write_bw -R -F -d $DEV -q 300 -n 5 -s 64 -p " + std::to_string(port);
    serve_and_connect(lab.a(), command, lab.b(), command + " $A", port);
  }
}

// perftest offers no events for plain writes.
TEST_F(Perftest, WithEvents) {
  run_together({"ib_read_bw -e", "ib_send_lat -e", "ib_read_lat -e"});
}

// On iWARP, ib_send_bw waits for credit that comes by RDMA write, which raises no event. Only with
// one size and an odd count does it post enough receives never to run out.
TEST_F(Perftest, SendBandwidthWithEvents) {
  static_assert(kIterations % 2 == 1);
  Lab& lab = shared_lab();
  for (const uint64_t bytes : {2, 64, 4096, 256 << 10, 8 << 20}) {
    const int port = fresh_port();
    const std::string command = "ib_send_bw -e -R -F -d $DEV -n " + std::to_string(kIterations) +
                                " -s " + std::to_string(bytes) + " -p " + std::to_string(port);
    const Exchange exchange = serve_and_connect(lab.a(), command, lab.b(), command + " $A", port);
    EXPECT_THAT(parse_perftest(exchange.client.output),
                testing::ElementsAre(testing::Field(&PerftestRow::bytes, bytes)));
  }
}

}  // namespace
}  // namespace t3lab
