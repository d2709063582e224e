// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "traffic.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lab/error.h"

namespace t3bench {
namespace {

using std::to_string;
using t3lab::Error;

constexpr uint64_t kMiB = 1 << 20;

constexpr const char* kNvmeTarget = R"(
  modprobe -a nvmet-rdma brd
  mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
  cd /sys/kernel/config/nvmet
  mkdir subsystems/disk subsystems/disk/namespaces/1 ports/1
  echo 1 >subsystems/disk/attr_allow_any_host
  echo /dev/ram0 >subsystems/disk/namespaces/1/device_path
  echo 1 >subsystems/disk/namespaces/1/enable
  echo rdma >ports/1/addr_trtype
  echo ipv4 >ports/1/addr_adrfam
  echo $A >ports/1/addr_traddr
  echo 4420 >ports/1/addr_trsvcid
  ln -s $PWD/subsystems/disk ports/1/subsystems/)";

constexpr const char* kFio =
    "fio --filename=/dev/nvme0n1 --direct=1 --ioengine=libaio --time_based --runtime=1 --thread "
    "--gtod_reduce=1 --output-format=json "
    "--name=small --rw=randread --bs=4k --iodepth=16 "
    "--name=large --stonewall --rw=read --bs=1m --iodepth=2";

}  // namespace

void Traffic::set_mtu(int mtu) {
  for (t3lab::Host* host : {&lab_.a(), &lab_.b()}) {
    host->check("ip link set $IF mtu " + to_string(mtu));
  }
  lab_.b().wait_until("ping -c 1 -W 1 -M do -s " + to_string(mtu - 28) + " $A");
}

// Enough for a run of about a second or less, on the slower device too.
uint64_t Traffic::iterations(uint64_t bytes, uint64_t most) const {
  const bool is_offloaded = lab_.config().a == t3lab::Device::t3;
  return std::min((is_offloaded ? 256 : 20) * kMiB / bytes, most * (is_offloaded ? 10 : 1));
}

t3lab::PerftestRow Traffic::perftest(const std::string& test, uint64_t bytes, uint64_t iterations) {
  const std::string command = test + " -R -F -d $DEV -s " + to_string(bytes) + " -n " +
                              to_string(iterations) + " -p " + to_string(++port_);
  t3lab::Job server = lab_.a().start(command);
  lab_.a().wait_for_listener(port_, &server);
  const std::string output = lab_.b().check(command + " $A");
  const t3lab::Result served = server.wait();
  if (served.status != 0) throw Error(command + " failed on the server\n" + served.output);

  const std::vector<t3lab::PerftestRow> rows = t3lab::parse_perftest(output);
  // One column may round to zero. A figure that does is refused where it is recorded.
  if (rows.size() != 1 || rows[0].bytes != bytes) {
    throw Error(command + " gave no result\n" + output);
  }
  return rows[0];
}

double Traffic::send_latency(uint64_t bytes) {
  return perftest("ib_send_lat", bytes, std::min<uint64_t>(iterations(bytes * 4, 300), 300)).fifth;
}

double Traffic::writes_per_second(uint64_t bytes) {
  const t3lab::PerftestRow row = perftest("ib_write_bw -N", bytes, iterations(bytes, 3000));
  // Whichever column has more digits.
  return bytes < 1024 ? row.fifth * 1e6 : row.fourth * kMiB / static_cast<double>(bytes);
}

void Traffic::attach_nvme() {
  lab_.a().check(kNvmeTarget);
  lab_.b().check("modprobe nvme-rdma; nvme connect -t rdma -a $A -s 4420 -n disk");
  lab_.b().wait_until(": </dev/nvme0n1");
}

Traffic::Storage Traffic::read_nvme() {
  const std::string output = lab_.b().check(kFio);
  const nlohmann::json report =
      nlohmann::json::parse(output.substr(std::min(output.find('{'), output.size())), nullptr,
                            /*allow_exceptions=*/false);
  if (!report.contains("jobs")) throw Error("fio gave no result\n" + output);
  const nlohmann::json& jobs = report["jobs"];
  return {jobs.at(0).at("read").at("iops").get<double>(),
          jobs.at(1).at("read").at("bw_bytes").get<double>() / kMiB};
}

}  // namespace t3bench
