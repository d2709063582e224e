// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The kernel's storage protocols on the driver: NVMe over Fabrics, NFS and iSER.
#include <gmock/gmock.h>

#include <cerrno>
#include <csignal>

#include "workloads/storage_fixture.h"

namespace t3lab {
namespace {

using testing::HasSubstr;

class PairedStorage : public Storage, public testing::WithParamInterface<Pairing> {
 protected:
  PairedStorage() : Storage(GetParam()) {}
};

using Nvme = PairedStorage;

TEST_P(Nvme, DiscoversConnectsAndMovesEverySize) {
  NvmeStorage nvme(server_, client_);
  nvme.attach_with("--nr-write-queues=1 --nr-poll-queues=1");
  EXPECT_THAT(nvme.discovery_log(), testing::ContainsRegex("trtype: +rdma.*subnqn: +disk\n"));
  EXPECT_EQ(client_.check("cat /sys/class/nvme/" + nvme.controller() + "/queue_count"), "4\n");
  EXPECT_GE(std::stoi(client_.check("cat /sys/block/$(basename " + nvme.path() +
                                    ")/queue/max_hw_sectors_kb")),
            1020);
  expect_verified(nvme, fio_every_size(nvme));
  finish(nvme);
}

TEST_P(Nvme, CarriesAFileSystem) {
  NvmeStorage nvme(server_, client_);
  nvme.attach();
  const std::string sums = "(cd /mnt; cksum file*); umount /mnt";
  const std::string written =
      client_.check("mkfs.ext4 -q " + nvme.path() + "; mount " + nvme.path() + " /mnt; " +
                    "for size in 1 4097 300000 3000001; do "
                    "head -c $size /dev/urandom >/mnt/file$size; done; " +
                    sums);
  nvme.detach();
  EXPECT_EQ(occurrences(written, " file"), 4);
  const std::string image = RemoteStorage::kBackingFile;
  EXPECT_EQ(server_.check("e2fsck -fn " + image + " >/dev/null 2>&1; mount -o loop,ro " + image +
                          " /mnt; " + sums),
            written);
  nvme.close();
}

TEST_P(Nvme, SurvivesAResetAndTheTargetsAbsenceUnderIo) {
  NvmeStorage nvme(server_, client_);
  nvme.attach_with("--reconnect-delay=1");
  expect_io_to_survive(nvme, [&] {
    const Meter connections(lab_.a(), "rdma_inits");
    client_.check("nvme reset /dev/" + nvme.controller());
    nvme.wait_for_state("live");
    EXPECT_GE(connections.read(), 2);
  });
  expect_io_to_survive(nvme, [&] {
    nvme.stop_listening();
    nvme.wait_for_state("connecting");
    nvme.listen();
    nvme.wait_for_state("live");
  });
  finish(nvme);
}

// A time-out would give another error.
TEST_P(Nvme, IsRefusedByAClosedPort) {
  // nvme-rdma turns a refusal that comes as an event into ECONNRESET. siw's comes from the call.
  const int error = client_.device() == Device::t3 ? ECONNRESET : ECONNREFUSED;
  client_.check("modprobe nvme-rdma");
  EXPECT_NE(client_.run("nvme connect -t rdma -a $PEER -s 4421 -n disk").status, 0);
  EXPECT_THAT(client_.check("dmesg | grep 'establishment failed' | tail -1"),
              HasSubstr("(-" + std::to_string(error) + ")"));
}

using Iser = PairedStorage;

TEST_P(Iser, LogsInMovesEverySizeAndLogsOut) {
  IserStorage iser(server_, client_);
  iser.attach();
  EXPECT_THAT(client_.check("iscsiadm -m session"), testing::StartsWith("iser: "));
  expect_verified(iser, fio_every_size(iser));
  finish(iser);
}

class Nfs : public Storage, public testing::WithParamInterface<std::tuple<Pairing, std::string>> {
 protected:
  Nfs() : Storage(std::get<Pairing>(GetParam())) {}

  NfsStorage nfs_{server_, client_, std::get<std::string>(GetParam())};
};

TEST_P(Nfs, MovesEverySizeWithIpv6OnTheServer) {
  EXPECT_THAT(server_.check("ip -6 address show dev $IF"), HasSubstr("inet6"));
  nfs_.attach();
  expect_verified(nfs_, fio_every_size(nfs_));
  finish(nfs_);
}

TEST_P(Nfs, SurvivesAServerRestartAndAnUnmountUnderIo) {
  nfs_.attach();
  expect_io_to_survive(nfs_, [&] {
    nfs_.stop_server();
    nfs_.start_server();
  });

  Job load = client_.start(fio_endless(nfs_));
  wait_for_progress(load);
  client_.check("umount --force --lazy /mnt");
  load.signal(SIGKILL);
  load.wait();
  client_.wait_until("! grep ^v /proc/fs/nfsfs/servers");

  nfs_.attach();
  expect_verified(nfs_, fio_one_size(nfs_, 256 * kKiB, 4));
  finish(nfs_);
}

class SlowStorageOnDebugKernel : public Storage {
 protected:
  SlowStorageOnDebugKernel() : Storage(Pairing::t3_only, {.kernel = "debug"}) {}
};

using SlowStorageOnAHungCard = Storage;

TEST_F(SlowStorageOnAHungCard, GetsNoDmaOnceItsBuffersAreBack) {
  discard_labs();
  NvmeStorage nvme(server_, client_);
  nvme.attach();
  const std::string is_master = "(($(od -An -j4 -N1 -tu1 /sys/class/net/$IF/device/config) & 4))";
  client_.check(is_master);
  const Job load = client_.start(fio_endless(nvme));
  wait_for_progress(load);
  client_.card().inject("hang");
  client_.wait_until("! " + is_master);
  EXPECT_THAT(client_.kernel_log(), testing::HasSubstr("giving up on RDMA"));
  report_trial("a card that stops answering under NVMe", "the device and its Ethernet");
}

TEST_F(SlowStorageOnDebugKernel, NvmeMovesEverySizeAndSurvivesAReset) {
  NvmeStorage nvme(server_, client_);
  nvme.attach_with("--reconnect-delay=1");
  expect_verified(nvme, fio_every_size(nvme));
  expect_io_to_survive(nvme, [&] {
    client_.check("nvme reset /dev/" + nvme.controller());
    nvme.wait_for_state("live");
  });
  finish(nvme);
  report_trial("NVMe with a reset under I/O, on the debug kernel", "nothing");
}

TEST_F(SlowStorageOnDebugKernel, NfsMovesEverySizeAndSurvivesARestart) {
  NfsStorage nfs(server_, client_, "4.2");
  nfs.attach();
  // DMA debugging warns of reads into buffers that meet within a cache line.
  constexpr uint64_t kCacheLine = 64;
  expect_verified(nfs, fio_every_size(nfs, kCacheLine));
  expect_io_to_survive(nfs, [&] {
    nfs.stop_server();
    nfs.start_server();
  });
  finish(nfs);
  report_trial("NFS with a server restart under I/O, on the debug kernel", "nothing");
}

std::string name_of(Pairing pairing) {
  if (pairing == Pairing::t3_only) return "T3";
  return pairing == Pairing::siw_server ? "SiwServer" : "SiwClient";
}

const auto kPairingName = [](const auto& info) { return name_of(info.param); };
const auto kNfsName = [](const auto& info) {
  return name_of(std::get<0>(info.param)) + "Version" + std::get<1>(info.param).front();
};
const auto kT3Only = testing::Values(Pairing::t3_only);
const auto kWithSiw = testing::Values(Pairing::siw_server, Pairing::siw_client);
const auto kNfsVersions = testing::Values(std::string("3"), std::string("4.2"));

INSTANTIATE_TEST_SUITE_P(Storage, Nvme, kT3Only, kPairingName);
INSTANTIATE_TEST_SUITE_P(Storage, Iser, kT3Only, kPairingName);
INSTANTIATE_TEST_SUITE_P(Storage, Nfs, testing::Combine(kT3Only, kNfsVersions), kNfsName);
INSTANTIATE_TEST_SUITE_P(SlowStorage, Nvme, kWithSiw, kPairingName);
INSTANTIATE_TEST_SUITE_P(SlowStorage, Iser, kWithSiw, kPairingName);
INSTANTIATE_TEST_SUITE_P(SlowStorage, Nfs, testing::Combine(kWithSiw, kNfsVersions), kNfsName);

}  // namespace
}  // namespace t3lab
