// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Full queues, a bad wire and many connections.
#include "load.h"

namespace t3lab {
namespace {

using testing::HasSubstr;

constexpr int kMiB = 1 << 20;

class Pressure : public LoadTest {
 protected:
  static long statistic(Host& host, const std::string& name) {
    return figure(host.check("rdma statistic show link $DEV/1"), name);
  }

  static void inject_and_see(Host& host, const std::string& fault, const std::string& counter) {
    const long before = statistic(host, counter);
    host.card().inject(fault);
    host.wait_until("! rdma statistic show link $DEV/1 | grep -w '" + counter + " " +
                    std::to_string(before) + "'");
  }

  void doorbell_overflow(int qps, int count) {
    Lab& lab = shared_lab();
    Server server = serve(lab.a());
    Job busy = start_busy(lab.b(), server, qps, 512);
    const uint64_t dropped = lab.b().card().counter("doorbells_dropped");
    for (int i = 0; i < count; i++) {
      inject_and_see(lab.b(), "doorbell_full", "doorbell_pauses");
      lab.b().card().inject("doorbell_empty");
      expect_progress(busy);
      inject_and_see(lab.b(), "doorbell_drop 16", "doorbell_drops");
      expect_progress(busy);
    }
    EXPECT_GT(lab.b().card().counter("doorbells_dropped"), dropped);
    expect_clean_end(busy);
    stop(server);
    expect_nothing_in_use(lab);
    report_trial(std::to_string(count) + " x doorbell FIFO full, empty and dropping, " +
                     std::to_string(qps) + " busy QPs",
                 "no request");
  }

  // Each card spoils what it sends, or with siw at the other end, both directions.
  static void bad_wire(Lab& lab, const std::string& fault, const std::string& counter, int mib) {
    std::vector<Card*> cards{&lab.a().card()};
    if (lab.b().device() == Device::t3) cards.push_back(&lab.b().card());
    Server server = serve(lab.a());
    const uint64_t before = cards[0]->counter(counter);
    for (Card* card : cards) card->set(fault);
    const std::string output = lab.b().check(cycle(server, 4, kMiB / 4, mib, 1), kLong);
    for (Card* card : cards) card->restore_switches();
    EXPECT_EQ(figure(output, "requests"), 8L * mib);
    EXPECT_GT(cards[0]->counter(counter), before);
    stop(server);
    expect_nothing_in_use(lab);
    report_trial(std::to_string(mib) + " MiB each way with " + fault +
                     (cards.size() == 1 ? ", against siw" : ""),
                 "no byte");
  }

  static void every_bad_wire(Lab& lab, int mib) {
    bad_wire(lab, "loss=1%", "wire_lost", mib);
    bad_wire(lab, "reorder=1%", "wire_reordered", mib);
    bad_wire(lab, "duplicate=1%", "wire_duplicated", mib);
    bad_wire(lab, "corrupt=1%", "wire_corrupted", mib);
    bad_wire(lab, "delay=1ms", "wire_delayed", mib);
  }

  static std::string open_at_once(Lab& lab, int connections) {
    Server server = serve(lab.a());
    std::string output = lab.b().check(cycle(server, connections, 512, 1, 1), kLong);
    EXPECT_EQ(figure(output, "requests"), 2L * connections);
    stop(server);
    expect_nothing_in_use(lab);
    report_trial(std::to_string(connections) + " connections at once",
                 "nothing; " + std::to_string(figure(output, "microseconds_each")) + " us and " +
                     std::to_string(figure(output, "bytes_each")) + " bytes each");
    return output;
  }

  void churn(int cycles, int stalls) {
    Lab& lab = shared_lab();
    Server server = serve(lab.a());
    Job job = lab.b().start(cycle(server, 1, 4096, 1, cycles));
    for (int i = 0; i < stalls; i++) {
      Host& host = i % 2 == 0 ? lab.a() : lab.b();
      host.card().inject("stall_offload");
      host.check("sleep 0.3");  // the length of the congestion
      host.card().inject("resume");
    }
    const Result result = job.wait(kLong);
    ASSERT_TRUE(succeeded(result));
    EXPECT_EQ(figure(result.output, "requests"), 2L * cycles);
    stop(server);
    expect_nothing_in_use(lab);
    report_trial(std::to_string(cycles) + " connect-transfer-close cycles, offload queue stalled " +
                     std::to_string(stalls) + " times",
                 "nothing");
  }
};

TEST_F(Pressure, DoorbellOverflow) { doorbell_overflow(32, 1); }
TEST_F(Pressure, SlowDoorbellOverflow) { doorbell_overflow(256, 20); }

TEST_F(Pressure, ADoorbellPauseEndsEvenIfTheCardNeverSaysSo) {
  Lab& lab = shared_lab();
  Server server = serve(lab.a());
  Job busy = start_busy(lab.b(), server, 2, 512);
  inject_and_see(lab.b(), "doorbell_full", "doorbell_pauses");
  expect_progress(busy);
  expect_clean_end(busy);
  stop(server);
  expect_nothing_in_use(lab);
  report_trial("a doorbell FIFO that is reported full and never empty", "no request");
}

TEST_F(Pressure, ACardThatIsTooBusyToArmACqLosesNoEvent) {
  Lab& lab = shared_lab();
  const int port = fresh_port();
  const std::string rping = "exec rping -a $A -V -p " + std::to_string(port);
  Job server = lab.a().start(rping + " -s");
  lab.a().wait_for_listener(port, &server);
  Job client = lab.b().start(rping + " -c");
  Card& card = lab.b().card();
  const auto pings_go_on = [&] {
    const uint64_t goal = card.counter("rdma_receives") + 20;
    return lab.serve_until([&] { return card.counter("rdma_receives") >= goal; },
                           lab.deadline(kDefaultTimeout));
  };
  ASSERT_TRUE(pings_go_on());
  card.inject("stall_contexts");
  lab.b().check("sleep 0.3");  // the length of the stall
  card.inject("resume");
  EXPECT_TRUE(pings_go_on());
  for (Job* job : {&client, &server}) job->signal(SIGKILL);
  expect_nothing_in_use(lab);
  report_trial("a card that is too busy to arm a CQ", "no event");
}

TEST_F(Pressure, BadWire) { every_bad_wire(shared_lab(), 4); }
TEST_F(Pressure, SlowBadWire) { every_bad_wire(shared_lab(), 1024); }
TEST_F(Pressure, SlowBadWireAgainstSiw) {
  every_bad_wire(own_lab({.b = Device::siw, .emu = {"impair=both"}}), 8);
}

TEST_F(Pressure, ChurnWithACongestedOffloadQueue) { churn(100, 4); }
TEST_F(Pressure, SlowChurnWithACongestedOffloadQueue) { churn(10000, 40); }

TEST_F(Pressure, ManyConnections) { open_at_once(shared_lab(), 100); }
TEST_F(Pressure, SlowTenThousandConnections) {
  Lab& lab = shared_lab();
  const std::string few = open_at_once(lab, 1000);
  const std::string many = open_at_once(lab, 10000);
  for (const char* cost : {"microseconds_each", "bytes_each"}) {
    EXPECT_LE(figure(many, cost), 2 * figure(few, cost)) << cost;
  }
}

TEST_F(Pressure, AWrongCrcEndsOnlyThatConnection) {
  Lab& lab = shared_lab();
  Server server = serve(lab.a());
  Job bystander = start_busy(lab.b(), server, 1);
  bystander.signal(SIGSTOP);
  lab.b().wait_until("grep 'State:.T' /proc/$(pidof t3load)/status");
  Job victim = start_busy(lab.b(), server, 1);
  lab.b().card().inject("bad_crc");
  EXPECT_THAT(victim.wait().output, HasSubstr("were completed or flushed"));
  lab.a().wait_until("dmesg | grep 'wrong MPA CRC'");
  lab.b().wait_until("dmesg | grep 'terminated by the peer.*0x2002'");
  bystander.signal(SIGCONT);
  expect_progress(bystander);
  expect_clean_end(bystander);
  stop(server);
  expect_nothing_in_use(lab);
  report_trial("a wrong MPA CRC", "that connection");
}

TEST_F(Pressure, APeerThatVanishesIsNoticed) {
  Lab& lab = shared_lab();
  Server server = serve(lab.a());
  Job busy = start_busy(lab.b(), server, 1);
  // A read that has been acknowledged leaves only the keepalive timer to notice.
  for (Host* host : {&lab.a(), &lab.b()}) host->card().set("tcp_speedup=5000");
  lab.a().card().set("loss=100%");
  EXPECT_THAT(busy.wait().output, HasSubstr("flushed; then RDMA_CM_EVENT_DISCONNECTED"));
  lab.a().card().set("loss=0");
  stop(server);
  expect_nothing_in_use(lab);
  report_trial("a peer that vanishes", "that connection");
}

}  // namespace
}  // namespace t3lab
