// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Taking the device away while connections are busy, a listener is open and threads are blocked.
#include <chrono>
#include <cmath>
#include <functional>

#include "load.h"

namespace t3lab {
namespace {

using testing::HasSubstr;

constexpr int kRounds = 20;
constexpr const char* kFindPci = "pci=$(basename $(readlink /sys/class/net/$IF/device)); ";
constexpr const char* kBringUp = "ip address replace $SELF/24 dev $IF; ip link set $IF up";

class Removal : public LoadTest {
 protected:
  using Action = std::function<void(Host&)>;

  static void wait_for_device(Host& host) {
    host.wait_until("ibv_devinfo -d $DEV | grep PORT_ACTIVE && ping -c 1 -W 1 $PEER", Seconds(120));
  }

  // Host b loses its device. Returns the seconds until the processes there had all been told.
  static double round(Lab& lab, const Action& remove, const Action& restore) {
    Server on_a = serve(lab.a());
    Server on_b = serve(lab.b());
    Job outgoing = start_busy(lab.b(), on_a, 4);
    Job incoming = start_busy(lab.a(), on_b, 4);
    Job blocked = lab.b().start("exec t3probe block $DEV");
    blocked.wait_for_output("block");

    const auto start = std::chrono::steady_clock::now();
    remove(lab.b());
    const Result result = outgoing.wait();
    EXPECT_TRUE(succeeded(result));
    EXPECT_THAT(result.output, HasSubstr("were completed or flushed"));
    EXPECT_THAT(on_b.job.wait().output, HasSubstr("the device has gone"));
    EXPECT_TRUE(succeeded(blocked.wait()));
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

    incoming.signal(SIGKILL);
    incoming.wait();
    restore(lab.b());
    wait_for_device(lab.b());
    lab.b().check(cycle(on_a, 2, 65536, 2, 1));
    stop(on_a);
    return took.count();
  }

  static void rounds(Lab& lab, int count, const std::string& what, const Action& remove,
                     const Action& restore) {
    double slowest = 0;
    for (int i = 0; i < count && !HasFailure(); i++) {
      slowest = std::max(slowest, round(lab, remove, restore));
    }
    expect_nothing_in_use(lab);
    // A time limit has no place in the quick tests, which must pass on a busy machine.
    if (count == kRounds) {
      EXPECT_LT(slowest, 5.0);
    }
    report_trial(std::to_string(count) + " x " + what + " under load",
                 "no request; slowest " + std::to_string(std::lround(slowest * 1000)) + " ms");
  }

  void unload(int count, const Config& config = {}) {
    rounds(
        shared_lab(config), count, "rmmod", [](Host& host) { host.check("rmmod iw_cxgb3"); },
        [](Host& host) { host.check("modprobe iw_cxgb3"); });
  }

  void fatal_error(int count, const Config& config = {}) {
    size_t resets = 0;
    rounds(
        shared_lab(config), count, "fatal error and reset",
        [&](Host& host) {
          resets = occurrences(host.kernel_log(), "adapter reset succeeded");
          host.card().inject("fatal_error");
        },
        [&](Host& host) {
          ASSERT_TRUE(host.lab().serve_until(
              [&] { return occurrences(host.kernel_log(), "adapter reset succeeded") > resets; },
              Deadline(Seconds(120))));
        });
  }

  void link_flaps(int count) {
    Lab& lab = shared_lab();
    Server server = serve(lab.a());
    Job busy = start_busy(lab.b(), server, 4);
    for (int i = 0; i < count; i++) {
      lab.b().card().inject("link_down");
      lab.b().wait_until("ibv_devinfo -d $DEV | grep PORT_DOWN");
      lab.b().card().inject("link_up");
      wait_for_device(lab.b());
      expect_progress(busy);
    }
    expect_clean_end(busy);
    stop(server);
    expect_nothing_in_use(lab);
    report_trial(std::to_string(count) + " x link down and up under load", "no connection");
  }
};

TEST_F(Removal, Unload) { unload(1); }
TEST_F(Removal, FatalError) { fatal_error(1); }
TEST_F(Removal, LinkFlap) { link_flaps(1); }
TEST_F(Removal, SlowUnload) { unload(kRounds); }
TEST_F(Removal, SlowFatalError) { fatal_error(kRounds); }
TEST_F(Removal, SlowLinkFlap) { link_flaps(kRounds); }

// The driver's own ARP fails meanwhile, which makes cxgb3 clear the card's copy of the address.
TEST_F(Removal, SlowAConnectionOutlivesALongOutage) {
  Lab& lab = shared_lab();
  Server server = serve(lab.a());
  Job busy = start_busy(lab.b(), server, 4);
  for (Host* host : {&lab.a(), &lab.b()}) host->card().set("repeat_advice=off");
  const std::string failures = "awk 'NR > 1 { print $7 }' /proc/net/stat/arp_cache";
  const std::string before = lab.b().check(failures + " | tr -d '\\n'");
  lab.b().card().inject("link_down");
  lab.b().wait_until("[ $(" + failures + ") != " + before + " ]");
  lab.b().card().inject("link_up");
  expect_progress(busy);
  expect_clean_end(busy);
  stop(server);
  expect_nothing_in_use(lab);
  report_trial("a link that stays down until ARP has failed", "no connection");
}

TEST_F(Removal, SlowOnDebugKernel) {
  const Config debug{.kernel = "debug"};
  unload(1, debug);
  fatal_error(1, debug);
}

TEST_F(Removal, SlowUnbind) {
  rounds(
      shared_lab(), kRounds, "PCI unbind",
      [](Host& host) {
        host.check(std::string(kFindPci) +
                   "echo $pci >/run/pci; echo $pci >/sys/bus/pci/drivers/cxgb3/unbind");
      },
      [](Host& host) {
        host.check(std::string("cat /run/pci >/sys/bus/pci/drivers/cxgb3/bind; ") + kBringUp);
      });
}

TEST_F(Removal, SlowHotUnplug) {
  rounds(
      own_lab({.emu = {"interrupts=msi"}}), kRounds, "hot-unplug",
      [](Host& host) { host.unplug(); },
      [](Host& host) {
        host.plug();
        host.wait_until("ip link show $IF");
        host.check(kBringUp);
      });
}

TEST_F(Removal, SlowACardThatStopsAnsweringIsGivenUp) {
  Lab& lab = own_lab();
  Server server = serve(lab.a());
  Job busy = start_busy(lab.b(), server, 4);
  lab.b().card().inject("hang");
  EXPECT_NE(lab.b().run(cycle(server, 1, 4096, 1, 1), Seconds(90)).status, 0);
  const Result result = busy.wait();
  EXPECT_TRUE(succeeded(result));
  EXPECT_THAT(result.output, HasSubstr("were completed or flushed"));
  EXPECT_THAT(lab.b().kernel_log(), HasSubstr("giving up on RDMA"));
  // What it had been given is still there for it.
  lab.b().card().inject("resume");
  lab.b().check("rmmod iw_cxgb3");
  report_trial("a card that stops answering", "the device; no request, no task");
}

}  // namespace
}  // namespace t3lab
