// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The base of the storage tests. Each also checks that the driver gets all its resources back.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <csignal>

#include "../fixture.h"
#include "../resources.h"
#include "fio.h"
#include "storage.h"

namespace t3lab {

enum class Pairing : uint8_t { t3_only, siw_server, siw_client };

// Host a always has a T3.
class Storage : public SystemTest {
 protected:
  explicit Storage(Pairing pairing = Pairing::t3_only, Config config = {})
      : lab_(shared_lab(with_peer(std::move(config), pairing))),
        server_(pairing == Pairing::siw_server ? lab_.b() : lab_.a()),
        client_(pairing == Pairing::siw_server ? lab_.a() : lab_.b()) {
    // As responder, siw can miss an FPDU that follows its MPA reply at once.
    if (pairing == Pairing::siw_server) delay("delay", "2ms");
  }

  // Sets an emulator switch on each card until the test ends.
  void delay(const std::string& name, const std::string& duration) {
    for (Host* host : {&server_, &client_}) {
      if (host->device() == Device::t3) host->card().set(name + "=" + duration);
    }
  }

  void finish(RemoteStorage& storage) {
    storage.detach();
    storage.close();
  }

  // fio would not notice a mistake that writing and reading both make. The checksum does.
  void expect_verified(RemoteStorage& storage, const FioRun& fio) {
    const Meter sent(lab_.a(), "rdma_bytes_sent");
    const Meter received(lab_.a(), "rdma_bytes_received");
    EXPECT_THAT(client_.check(fio.command, Seconds(300)), testing::HasSubstr("err= 0"));
    EXPECT_GE(sent.read(), fio.bytes);
    EXPECT_GE(received.read(), fio.bytes);

    const std::string mebibytes =
        " bs=1M status=none count=" + std::to_string(fio.bytes / kMiB + 1);
    EXPECT_EQ(client_.check("dd iflag=direct if=" + storage.path() + mebibytes + " | cksum"),
              server_.check("dd if=" + (RemoteStorage::kBackingFile + mebibytes) + " | cksum"));
  }

  // Until a whole pass has been written and verified since this call.
  void wait_for_progress(const Job& load) {
    const Meter sent(lab_.a(), "rdma_bytes_sent");
    const Meter received(lab_.a(), "rdma_bytes_received");
    const auto moved = [&] { return std::min(sent.read(), received.read()) > 2 * kFioPass; };
    lab_.serve_until([&] { return load.status() || moved(); }, Deadline(Seconds(300)));
    if (load.status() || !moved()) throw Error("I/O has stopped\n" + load.output());
  }

  template <typename Disturbance>
  void expect_io_to_survive(RemoteStorage& storage, Disturbance disturb) {
    Job load = client_.start(fio_endless(storage));
    wait_for_progress(load);
    disturb();
    wait_for_progress(load);
    load.signal(SIGINT);
    EXPECT_THAT(load.wait().output, testing::HasSubstr("err= 0"));
  }

  void TearDown() override {
    if (!HasFailure() && !discarding()) {
      EXPECT_NO_THROW(for (const auto& baseline : baselines_) baseline.wait_for_return());
    }
    SystemTest::TearDown();
  }

  Lab& lab_;
  Host& server_;
  Host& client_;

 private:
  static Config with_peer(Config config, Pairing pairing) {
    if (pairing != Pairing::t3_only) config.b = Device::siw;
    return config;
  }

  std::array<ResourceBaseline, 2> baselines_{ResourceBaseline(server_), ResourceBaseline(client_)};
};

}  // namespace t3lab
