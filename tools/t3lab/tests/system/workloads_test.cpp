// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Debian's RDMA programs on the provider. Host a serves.
#include <gmock/gmock.h>

#include <array>

#include "fixture.h"
#include "lab/perftest.h"
#include "resources.h"
#include "workloads/support.h"

namespace t3lab {
namespace {

using std::to_string;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Programs : public SystemTest {
 protected:
  // Commands have $PORT, which no earlier command has used.
  std::string with_port(const std::string& command) const {
    return "PORT=" + to_string(port_) + "; " + command;
  }

  Exchange exchange(const std::string& server, const std::string& client) {
    port_ = fresh_port();
    return serve_and_connect(a_, with_port(server), b_, with_port(client), port_);
  }

  Job serve(const std::string& command) {
    port_ = fresh_port();
    Job server = a_.start(with_port(command));
    a_.wait_for_listener(port_, &server);
    return server;
  }

  Job serve_by_tcp(const std::string& command) {
    port_ = fresh_port();
    Job server = a_.start(with_port(command));
    a_.wait_for_tcp_listener(port_, &server);
    return server;
  }

  // qperf names its port before it listens there. If the host's TCP does not answer an early SYN
  // with a reset, the client's card sends it again.
  Result qperf(const std::string& tests) {
    a_.check(
        "tc qdisc add dev $IF clsact; tc filter add dev $IF egress protocol ip u32 "
        "match ip protocol 6 0xff match u8 4 4 at 33 action drop");
    const Job server = serve_by_tcp("qperf -lp $PORT");
    Result result = b_.run(with_port("qperf $A -lp $PORT -cm1 -t 1 -to 60 -m 4096 " + tests));
    a_.check("tc qdisc delete dev $IF clsact");
    return result;
  }

  void TearDown() override {
    if (!HasFailure()) {
      EXPECT_NO_THROW(for (const auto& baseline : baselines_) baseline.wait_for_return());
    }
    SystemTest::TearDown();
  }

  Lab& lab_ = shared_lab();
  Host& a_ = lab_.a();
  Host& b_ = lab_.b();

 private:
  std::array<ResourceBaseline, 2> baselines_{ResourceBaseline(a_), ResourceBaseline(b_)};
  int port_ = 0;
};

class Workloads : public Programs {
 protected:
  // Of 4 KiB each; `counter` is the card's count of such requests.
  void expect_perftest(const std::string& program, const std::string& counter) {
    constexpr uint64_t kQps = 4;
    constexpr uint64_t kIterations = 64;
    const Meter by_a(a_, counter);
    const Meter by_b(b_, counter);
    const std::string command = program + " -R -F -d $DEV -p $PORT -s 4096 --bidirectional" +
                                " --post_list=8 -q " + to_string(kQps) + " -n " +
                                to_string(kIterations);
    const std::string output = exchange(command, command + " $A").client.output;
    ASSERT_EQ(parse_perftest(output).size(), 1) << output;
    EXPECT_GE(by_a.read(), kQps * kIterations);
    EXPECT_GE(by_b.read(), kQps * kIterations);
  }

  void expect_fio(const std::string& verb, const std::string& counter) {
    const Meter moved(b_, counter);
    const std::string common = "fio --name=rdma --ioengine=rdma --port=$PORT --bs=64k --size=2m ";
    exchange(common + "--rw=read --iodepth=32",
             common + "--rw=write --iodepth=4 --hostname=$A --verb=" + verb);
    EXPECT_GE(moved.read(), 32);
  }

  void expect_pingpong(const std::string& options) {
    const Meter received(a_, "rdma_bytes_received");
    const std::string command = "fi_pingpong -d $DEV -c -I 20 " + options;
    Job server = serve_by_tcp(command + " -B $PORT");
    EXPECT_THAT(b_.check(with_port(command + " -P $PORT $A")), ContainsRegex("64k +20 +=20 "));
    EXPECT_TRUE(succeeded(server.wait()));
    EXPECT_GE(received.read(), 20 * 64 * kKiB);
  }

  // Both ends send as soon as they are connected.
  void expect_dapltest(uint64_t iterations, Seconds timeout) {
    constexpr uint64_t kEndpoints = 4 * 8;
    const std::string dapltest =
        "export DAT_OVERRIDE=/tmp/dat.conf; "
        "sed -n \"/^ofa-v2-iwarp /s/eth2/$IF/p\" /etc/dat.conf >$DAT_OVERRIDE; "
        "dapltest -T ";
    const std::string where = " -D ofa-v2-iwarp -n $PORT ";
    const Meter writes(a_, "rdma_writes");
    const Job server = serve(dapltest + "S" + where);
    const std::string output = b_.check(
        with_port(dapltest + "T" + where + "-s $A -V -t 4 -w 8 -i " + to_string(iterations) +
                  " client SR 256 server RW 4096 server SR 256 client SR 256 server RW 4096"
                  " server SR 256 client SR 4096 server SR 256"),
        timeout);
    EXPECT_THAT(output, HasSubstr("Total WQE"));
    EXPECT_THAT(output + server.output(), Not(ContainsRegex("[Ee]rror|ERR")));
    EXPECT_EQ(writes.read(), 2 * kEndpoints * iterations);
  }

  // Lets host a log in to host b, with a key made for the purpose.
  Job start_ssh_server() {
    const std::string key = a_.check(R"(
      mkdir -p ~/.ssh
      [ -e ~/.ssh/id_ed25519 ] || ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
      printf 'StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n' >~/.ssh/config
      cat ~/.ssh/id_ed25519.pub)");
    b_.check("mkdir -p /run/sshd; echo '" + key + "' >/run/sshd/authorized; " +
             "[ -e /run/sshd/key ] || ssh-keygen -q -t ed25519 -N '' -f /run/sshd/key");
    Job server = b_.start(
        "exec /usr/sbin/sshd -D -e -f /dev/null -h /run/sshd/key -o StrictModes=no "
        "-o AuthorizedKeysFile=/run/sshd/authorized");
    b_.wait_for_tcp_listener(22, &server);
    return server;
  }
};

TEST_F(Workloads, PerftestRunsBothWaysWithSeveralQpsAndPostLists) {
  expect_perftest("ib_send_bw", "rdma_sends");
  expect_perftest("ib_write_bw", "rdma_writes");
  expect_perftest("ib_read_bw", "rdma_reads");
}

// Its next phase connects without QPs, which iWARP cannot do.
TEST_F(Workloads, CmtimeConnectsItsQpsUnderThePortMapper) {
  const std::array mappers{start_port_mapper(a_), start_port_mapper(b_)};
  const Meter connections(a_, "rdma_inits");
  const Job server = serve_by_tcp("cmtime -c 20 -p $PORT");
  const Result client = b_.run(with_port("cmtime -c 20 -p $PORT -s $A"));
  EXPECT_THAT(client.output, ContainsRegex("qp_conn +20\n.*test - no QPs"));
  EXPECT_THAT(client.output, HasSubstr("rdma_connect: Invalid argument"));
  EXPECT_EQ(connections.read(), 1 + 20);
}

TEST_F(Workloads, RstreamVerifiesItsData) {
  const Meter received(a_, "rdma_bytes_received");
  const std::string command = "rstream -p $PORT -T v -S 65537 -C 4 -I 5";
  EXPECT_THAT(exchange(command, command + " -s $A").client.output, HasSubstr("custom"));
  EXPECT_GE(received.read(), 65537 * 4 * 5);
}

TEST_F(Workloads, RcopyCopiesAFile) {
  const std::string sum = b_.check("head -c 3000001 /dev/urandom | tee /tmp/original | cksum");
  Job server = serve("stdbuf -o0 rcopy -p $PORT");
  b_.check(with_port("rcopy /tmp/original $A:/tmp/copy -p $PORT; rm /tmp/original"));
  server.wait_for_output("done");
  EXPECT_EQ(a_.check("cksum </tmp/copy; rm /tmp/copy"), sum);
}

TEST_F(Workloads, QperfMeasuresSendsReadsAndWrites) {
  const Meter reads(b_, "rdma_reads");
  const Meter writes(b_, "rdma_writes");
  const Result result = qperf("rc_lat rc_rdma_read_bw rc_rdma_write_poll_lat");
  EXPECT_TRUE(succeeded(result));
  EXPECT_THAT(result.output, ContainsRegex("latency += .*bw += .*latency += "));
  EXPECT_GT(reads.read(), 0);
  EXPECT_GT(writes.read(), 0);
}

TEST_F(Workloads, FioWritesWithItsRdmaEngine) { expect_fio("write", "rdma_writes"); }
TEST_F(Workloads, FioReadsWithItsRdmaEngine) { expect_fio("read", "rdma_reads"); }
TEST_F(Workloads, SlowFioSendsWithItsRdmaEngine) { expect_fio("send", "rdma_sends"); }

TEST_F(Workloads, LibfabricPingpongChecksItsData) { expect_pingpong("-p verbs -e msg -S 65536"); }

TEST_F(Workloads, DapltestRunsTransactions) { expect_dapltest(100, Seconds(300)); }
TEST_F(Workloads, SlowDapltestRunsTenThousandTransactions) {
  expect_dapltest(10000, Seconds(7200));
}

TEST_F(Workloads, MpiJobChecksItsResultsAndUsesRdma) {
  constexpr uint64_t kLeastPayload = 6 * kMiB;
  const Job ssh = start_ssh_server();
  const Meter to_a(a_, "rdma_bytes_received");
  const Meter to_b(b_, "rdma_bytes_received");
  const Meter reads(a_, "rdma_reads");
  const std::string output = a_.check(
      "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; "
      "HOSTS=a,b PROGRAM=/src/build/guest/mpi_check" +
          recipe("MPI job"),
      Seconds(300));
  EXPECT_THAT(output, HasSubstr("rank 0 of 2 on a: 220 checks passed"));
  EXPECT_THAT(output, HasSubstr("rank 1 of 2 on b: 220 checks passed"));
  EXPECT_GE(to_a.read(), kLeastPayload);
  EXPECT_GE(to_b.read(), kLeastPayload);
  EXPECT_GT(reads.read(), 0);
}

// What needs something that the card lacks must end with an error of its own.
class WorkloadsBeyondTheCard : public Programs {
 protected:
  static void expect_error(const Result& result, const std::string& pattern) {
    EXPECT_NE(result.status, 0) << result.output;
    EXPECT_THAT(result.output, ContainsRegex(pattern));
  }
};

TEST_F(WorkloadsBeyondTheCard, ImmediateDataIsRefused) {
  expect_error(qperf("rc_rdma_write_lat"), "failed to post");
}

TEST_F(WorkloadsBeyondTheCard, MoreThan1023ReceivesAreRefused) {
  expect_error(qperf("rc_bi_bw"), "failed to create QP");
}

TEST_F(WorkloadsBeyondTheCard, AtomicsAreRefused) {
  expect_error(qperf("rc_fetch_add_mr"), "failed to post");
}

TEST_F(WorkloadsBeyondTheCard, SharedReceiveQueuesAreRefused) {
  expect_error(a_.run("ibv_srq_pingpong -d $DEV"), "Couldn't create SRQ");
}

TEST_F(WorkloadsBeyondTheCard, DatagramsAreRefused) {
  expect_error(a_.run("ibv_ud_pingpong -d $DEV"), "Couldn't create QP");
}

}  // namespace
}  // namespace t3lab
