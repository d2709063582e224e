// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Fast registration of more than the 10 pages that the card's request holds, under real consumers.
#include "workloads/storage_fixture.h"

namespace t3lab {
namespace {

class LongRegistration : public Storage {
 protected:
  // The client registers what it offers, and the server what it reads into.
  void expect_long_registrations(RemoteStorage& storage) {
    const Meter on_client(client_, "assumed_registrations");
    const Meter on_server(server_, "assumed_registrations");
    const Meter native(client_, "rdma_fast_registers");
    expect_verified(storage, fio_short_and_long(storage));
    EXPECT_GT(on_client.read(), 0);
    EXPECT_GT(on_server.read(), 0);
    EXPECT_GT(native.read(), 0);
  }

  // The emulator reports a registration that overtakes earlier work. Later work that overtakes a
  // registration ends the connection, which the consumers would repair unseen.
  void expect_order_with_either_queue_late(RemoteStorage& storage) {
    storage.attach();
    const Meter errors_on_client(client_, "rdma_errors");
    const Meter errors_on_server(server_, "rdma_errors");
    for (const auto& [control_qp, ring] : {std::pair{"3ms", "0"}, {"0", "3ms"}, {"1ms", "2ms"}}) {
      SCOPED_TRACE(std::string("control QP ") + control_qp + ", ring " + ring);
      delay("control_qp_delay", control_qp);
      delay("ring_delay", ring);
      expect_long_registrations(storage);
    }
    EXPECT_EQ(errors_on_client.read() + errors_on_server.read(), 0);
    delay("control_qp_delay", "0");
    delay("ring_delay", "0");
    finish(storage);
  }

  void reload_driver(const std::string& parameters) {
    for (Host* host : {&server_, &client_}) {
      host->check("rmmod iw_cxgb3; modprobe iw_cxgb3 " + parameters);
      host->wait_until("ibv_devinfo -d $DEV | grep PORT_ACTIVE");
    }
  }
};

TEST_F(LongRegistration, KeepsNvmeInOrderWithEitherQueueLate) {
  NvmeStorage nvme(server_, client_);
  expect_order_with_either_queue_late(nvme);
}

TEST_F(LongRegistration, SlowKeepsNfsInOrderWithEitherQueueLate) {
  NfsStorage nfs(server_, client_, "4.2");
  expect_order_with_either_queue_late(nfs);
}

TEST_F(LongRegistration, SlowKeepsIserInOrderWithEitherQueueLate) {
  IserStorage iser(server_, client_);
  expect_order_with_either_queue_late(iser);
}

TEST_F(LongRegistration, IsNotNeededByNvmeFromHugePages) {
  client_.check("echo 4 >/proc/sys/vm/nr_hugepages");
  NvmeStorage nvme(server_, client_);
  nvme.attach();
  const Meter assumed(client_, "assumed_registrations");
  const Meter native(client_, "rdma_fast_registers");
  client_.check(fio_one_size(nvme, 512 * kKiB, 4, "--iomem=shmhuge --iodepth=2").command);
  EXPECT_EQ(assumed.read(), 0);
  EXPECT_GE(native.read(), 8);
  finish(nvme);
  client_.check("echo 0 >/proc/sys/vm/nr_hugepages");
}

TEST_F(LongRegistration, TurnedOffLeavesNvmeWithShortRequestsAndNfsWithAnError) {
  reload_driver("long_fast_reg=0");
  const Meter on_client(client_, "assumed_registrations");
  const Meter on_server(server_, "assumed_registrations");

  NvmeStorage nvme(server_, client_);
  nvme.attach();
  EXPECT_EQ(client_.check("cat /sys/block/$(basename " + nvme.path() + ")/queue/max_hw_sectors_kb"),
            "36\n");
  expect_verified(nvme, fio_one_size(nvme, kMiB + 512, 2, "--iomem_align=512 --iodepth=2"));
  finish(nvme);

  NfsStorage nfs(server_, client_, "4.2");
  EXPECT_THAT([&] { nfs.attach(); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("mount.nfs: ")));
  nfs.close();

  EXPECT_EQ(on_client.read() + on_server.read(), 0);
  reload_driver("");
}

class SlowSeveralProcessors : public Storage {
 protected:
  SlowSeveralProcessors() : Storage(Pairing::t3_only, {.iommu = true, .cpus = 2}) {}
};

TEST_F(SlowSeveralProcessors, ShareNvmeQueuesBehindAnIommu) {
  NvmeStorage nvme(server_, client_);
  nvme.attach_with("--nr-write-queues=2 --nr-poll-queues=1");
  EXPECT_EQ(client_.check("cat /sys/class/nvme/" + nvme.controller() + "/queue_count"), "6\n");
  expect_verified(nvme, fio_every_size(nvme));
  // A polled queue's CQ is never armed by its consumer.
  expect_verified(nvme, fio_one_size(nvme, 68 * kKiB, 64, "--ioengine=io_uring --hipri"));
  finish(nvme);
}

}  // namespace
}  // namespace t3lab
