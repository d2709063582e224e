// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What an administrator can see of a device that is in use.
#include "load.h"

namespace t3lab {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using Diagnosis = LoadTest;

TEST_F(Diagnosis, TheDeviceSaysWhatItIs) {
  Host& host = shared_lab().a();
  const std::string info = host.check("ibv_devinfo -d $DEV");
  for (const char* line : {"transport:\\s+iWARP", "fw_ver:\\s+7.12.0", "vendor_id:\\s+0x1425",
                           "vendor_part_id:\\s+48", "board_id:\\s+1425.30", "PORT_ACTIVE"}) {
    EXPECT_THAT(info, ContainsRegex(line));
  }
  EXPECT_EQ(host.check("cd /sys/class/infiniband/$DEV; cat hw_rev hca_type board_id fw_ver"),
            "2\ncxgb3\n1425.30\n7.12.0\n");
  EXPECT_THAT(host.check("rdma link"), ContainsRegex("state ACTIVE .*LINK_UP netdev eth0"));
}

TEST_F(Diagnosis, AConnectionShowsInEveryTool) {
  Lab& lab = shared_lab();
  Host& host = lab.b();
  const std::string statistics = "rdma statistic show link $DEV/1";
  const std::string before = host.check(statistics);
  host.check(
      "mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing; "
      "cd /sys/kernel/tracing; : >trace; echo 1 | tee events/iw_cxgb3*/enable");
  Server server = serve(lab.a());
  Job busy = start_busy(host, server, 1, 4096);
  busy.signal(SIGSTOP);

  const std::string after = host.check(statistics);
  EXPECT_EQ(figure(after, "tcpActiveOpens"), figure(before, "tcpActiveOpens") + 1);
  EXPECT_EQ(figure(after, "tcpPassiveOpens"), figure(before, "tcpPassiveOpens"));
  EXPECT_GT(figure(after, "tcpInSegs"), figure(before, "tcpInSegs"));

  const std::string qp = host.check("rdma res show qp -dd");
  const std::string mr = host.check("rdma res show mr -dd");
  EXPECT_THAT(qp, ContainsRegex("state RTS.*ord 2"));
  EXPECT_THAT(mr, HasSubstr("pbl_entries 2"));
  EXPECT_THAT(host.check("rdma res show cq -dd"), HasSubstr("ring_entries 4096"));
  EXPECT_THAT(host.check("rdma res show cm_id -dd"), ContainsRegex("state CONNECT.*tid"));

  const auto dump = [&](const std::string& kind, const std::string& id) {
    return host.check("cd /sys/kernel/debug/iw_cxgb3/*/; echo " + id + " >select; cat " + kind);
  };
  EXPECT_THAT(dump("qp", std::to_string(figure(qp, "lqpn"))),
              ContainsRegex("write to stag .* length 4096 .* signalled\n.*read from stag"));
  EXPECT_THAT(dump("cq", std::to_string(figure(qp, "send_cqid"))), ContainsRegex("0: generation"));
  EXPECT_THAT(dump("stag", mr.substr(mr.find("lkey ") + 5,
                                     mr.find(' ', mr.find("lkey ") + 5) - mr.find("lkey ") - 5)),
              ContainsRegex("valid pd .* length 8192 .* remote_write\npage list.*\n +0: .*000 "));

  busy.signal(SIGCONT);
  expect_clean_end(busy);
  stop(server);
  const std::string trace = host.check("cd /sys/kernel/tracing; echo 0 >events/enable; cat trace");
  EXPECT_THAT(trace, ContainsRegex("c3iw_qp_state.*RTS -> SQD"));
  EXPECT_THAT(trace, HasSubstr("c3iw_conn_state"));
}

TEST_F(Diagnosis, HugePagesShowAsLargePagesOfTheCard) {
  Lab& lab = shared_lab();
  const int port = fresh_port();
  const std::string command =
      "exec ib_write_bw -R -F --use_hugepages -s 2097152 -t 1 --run_infinitely -p " +
      std::to_string(port);
  for (Host* host : {&lab.a(), &lab.b()}) host->check("echo 4 >/proc/sys/vm/nr_hugepages");
  {
    const Job server = lab.a().start(command);
    lab.a().wait_for_listener(port, &server);
    const Job client = lab.b().start(command + " $A");
    lab.a().wait_until("rdma res show mr -dd | grep 'pbl_entries 2 .*page_size 2097152'");
  }
  expect_nothing_in_use(lab);
  for (Host* host : {&lab.a(), &lab.b()}) host->check("echo 0 >/proc/sys/vm/nr_hugepages");
}

}  // namespace
}  // namespace t3lab
