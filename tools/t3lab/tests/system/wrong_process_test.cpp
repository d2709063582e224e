// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Processes that misbehave, are killed or have no privileges, beside one that must not notice.
#include "load.h"

namespace t3lab {
namespace {

class WrongProcess : public LoadTest {
 protected:
  static void beside_a_bystander(Lab& lab, const std::string& script) {
    Server server = serve(lab.a());
    Job bystander = start_busy(lab.b(), server, 1);
    lab.b().check("export T3_SERVER=$A T3_PORT=" + std::to_string(server.port) + "; " + script,
                  kLong);
    expect_progress(bystander);
    expect_clean_end(bystander);
    stop(server);
    expect_nothing_in_use(lab);
  }

  void killed(int count) {
    beside_a_bystander(shared_lab(), "RANDOM=1; for i in $(seq " + std::to_string(count) +
                                         "); do t3load cycle $A $T3_PORT 3 65536 2 1000000 & "
                                         "sleep 0.$((RANDOM % 9))$((RANDOM % 10)); kill -KILL $!; "
                                         "wait $! || [ $? = 137 ]; done");
    report_trial(std::to_string(count) + " x SIGKILL at a random moment", "nothing");
  }
};

TEST_F(WrongProcess, HarmsOnlyItself) {
  // What is allowed holds for the emulator's whole run, so these hosts cannot be shared.
  Lab& lab = own_lab();
  lab.b().card().set(
      "allow=ring_released,malformed_wr,bad_ring_wr,bad_doorbell,unknown_message,rqt_overflow");
  beside_a_bystander(lab,
                     "chmod 666 /dev/infiniband/*; t3-wrong-process --gtest_filter=WrongProcess.*");
  report_trial("scribbled rings, bad mappings and fields, foreign QPs", "its own connections");
}

TEST_F(WrongProcess, IsKilled) { killed(5); }
TEST_F(WrongProcess, SlowIsKilled) { killed(100); }

TEST_F(WrongProcess, SlowExhaustsTheDevice) {
  Lab& lab = own_lab({.memory_mib = 4096});
  Server server = serve(lab.a());
  lab.b().check("echo 1000000 >/proc/sys/vm/max_map_count; T3_SERVER=$A T3_PORT=" +
                    std::to_string(server.port) + " t3-wrong-process --gtest_filter=Slow*",
                kLong);
  stop(server);
  expect_nothing_in_use(lab);
  report_trial("exhausting QPs, CQs and page list space", "nothing");
}

TEST_F(WrongProcess, SlowOnDebugKernelEveryAllocationFailsOnce) {
  Lab& lab = shared_lab({.kernel = "debug"});
  Server server = serve(lab.a());
  const std::string port = std::to_string(server.port);
  // Every cache but kmemleak's own, which reports a failure with its lock held.
  lab.b().check(
      "cd /sys/kernel; echo 1 | tee slab/*/failslab debug/failslab/cache-filter; "
      "echo 0 | tee slab/kmemleak_*/failslab");
  std::string output;
  {
    Job caller = lab.a().start("while :; do t3probe connect $B " + port + "; done");
    output = lab.b().check(
        "cd /sys/kernel/debug; echo 0 | tee fail*/verbose fail*/ignore-gfp-wait; "
        "echo 0 >fail_page_alloc/min-order; export T3_SERVER=$A T3_PORT=" +
            port + "; t3-wrong-process --gtest_filter=FailingAllocations.*",
        kLong);
  }
  stop(server);
  expect_nothing_in_use(lab);
  output += lab.b().check(
      "T3_MODULE=$(modinfo -n iw_cxgb3) t3-wrong-process --gtest_filter=FailingLoad.*", kLong);
  expect_nothing_in_use(lab);
  long failed = 0;
  for (const std::string_view line : complete_lines(output)) {
    if (line.starts_with("failed ")) failed += figure(std::string(line), "failed");
  }
  report_trial(std::to_string(failed) + " allocations failing once each", "no memory, no id");
}

TEST_F(WrongProcess, AnUnprivilegedUserRunsRping) {
  Lab& lab = shared_lab();
  const int port = fresh_port();
  const std::string rping =
      "chmod 666 /dev/infiniband/*; ulimit -l 256; setpriv --reuid 65534 --regid 65534 "
      "--clear-groups rping -a $A -v -V -C 3 -p " +
      std::to_string(port);
  const Exchange exchange = serve_and_connect(lab.a(), rping + " -s", lab.b(), rping + " -c", port);
  EXPECT_EQ(occurrences(exchange.client.output, "ping data:"), 3);
}

}  // namespace
}  // namespace t3lab
