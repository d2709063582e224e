// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What operations cost on the bus and in the kernel.
#include <initializer_list>

#include "parts.h"
#include "phases.h"
#include "report/table.h"

namespace t3bench {
namespace {

constexpr int kFirstPort = 19000;
constexpr const char* kSlowCard = "20ms";

struct Column {
  const char* figure;
  const char* heading;
  int places;
};

struct Line {
  const char* phase;
  const char* description;
};

constexpr Column kTime{"microseconds", "Lab microseconds", 2};
constexpr Column kSystemCalls{"system_calls", "System calls", 2};
constexpr Column kDoorbells{"user_doorbells", "Doorbells", 2};
constexpr Column kReads{"register_reads", "Register reads", 2};
constexpr Column kWrites{"register_writes", "Register writes", 2};
constexpr Column kSleeps{"sleeps", "Sleeps", 2};
constexpr Column kRingSlots{"control_qp_writes", "Control ring slots", 0};
constexpr Column kNotices{"control_qp_completions", "Notices from the card", 2};
constexpr Column kAllocations{"allocations", "Slab allocations", 2};

class CostBench {
 public:
  CostBench(Results& results, t3lab::Lab& lab) : results_(results), lab_(lab) {}

  // A later run replaces the figures of an earlier one, such as the times taken under strace.
  void run(const std::string& suites, Tracing tracing = Tracing::off) {
    for (const auto& [phase, costs] : run_phases(lab_, port_++, suites, tracing)) {
      for (const auto& [figure, total] : costs) phases_[phase][figure] = total;
    }
  }

  void tabulate(const std::string& title, std::initializer_list<Column> columns,
                std::initializer_list<Line> lines) {
    std::vector<Row> rows{{"Per operation"}};
    for (const Column& column : columns) rows[0].emplace_back(column.heading);
    for (const Line& line : lines) {
      Row& row = rows.emplace_back(Row{line.description});
      for (const Column& column : columns) {
        row.push_back(decimal(record(line.phase, column.figure), column.places));
      }
    }
    print_table(title, rows);
  }

 private:
  double record(const std::string& phase, const std::string& figure) {
    const std::string path = "costs/" + phase + "/" + figure;
    Costs& costs = phases_[phase];
    if (costs.contains(figure)) {
      const auto set = figure == kTime.figure ? &Results::set_positive : &Results::set;
      (results_.*set)(path, costs[figure] / costs["operations"]);
    }
    return results_.at(path);
  }

  Results& results_;
  t3lab::Lab& lab_;
  int port_ = kFirstPort;
  std::map<std::string, Costs> phases_;
};

void bench_queues(CostBench& bench, t3lab::Host& client) {
  bench.run("posting arming", Tracing::strace);
  client.check("insmod /src/build/kcost/" + client.lab().config().kernel + "/t3kcost.ko");
  bench.run("posting arming kernel");
  client.check("rmmod t3kcost");

  bench.tabulate("From userspace. A write is posted, then polled for until it completes.",
                 {kSystemCalls, kDoorbells, kReads, kWrites, kTime},
                 {{"write", "A write"},
                  {"write_chain", "A chain of 16 writes"},
                  {"receive", "Posting a receive"},
                  {"arm_idle", "Arming an idle CQ"},
                  {"arm_wider", "Widening solicited-only to any"},
                  {"arm_again", "Arming an armed CQ"},
                  {"arm_waiting", "Arming with a completion waiting"}});
  bench.tabulate("ib_req_notify_cq, asked to report missed events.", {kReads, kWrites, kTime},
                 {{"kernel_arm_idle", "An idle CQ"},
                  {"kernel_arm_wider", "Widening solicited-only to any"},
                  {"kernel_arm_again", "An armed CQ"},
                  {"kernel_arm_waiting", "A completion waiting"}});
  bench.tabulate("ib_post_recv, before the QP connects.", {kAllocations, kTime},
                 {{"kernel_receive", "One segment, local DMA key"}});
}

void bench_registration(CostBench& bench, t3lab::Host& client) {
  client.check("echo 512 >/proc/sys/vm/nr_hugepages");
  bench.run("registration large_registration");
  client.check("echo 0 >/proc/sys/vm/nr_hugepages");
  bench.tabulate("ibv_reg_mr of resident memory.", {kRingSlots, kNotices, kSleeps, kTime},
                 {{"register_4k", "4 KiB"},
                  {"register_1m", "1 MiB"},
                  {"register_1g", "1 GiB"},
                  {"register_4k_huge", "4 KiB in a huge page"},
                  {"register_1m_huge", "1 MiB in a huge page"},
                  {"register_1g_huge", "1 GiB in huge pages"}});

  client.card().set(std::string("control_qp_delay=") + kSlowCard);
  bench.run("overlap");
  client.card().set("control_qp_delay=0");
  bench.tabulate(std::string("16 registrations, with a card that answers after ") + kSlowCard + ".",
                 {kTime},
                 {{"register_in_turn", "In one thread"}, {"register_at_once", "In 16 threads"}});
}

}  // namespace

void bench_costs(Results& results, t3lab::Lab& lab) {
  results.set("costs/load_average", load_average());
  CostBench bench(results, lab);
  bench_queues(bench, lab.b());
  bench_registration(bench, lab.b());

  bench.run("scale");
  bench.tabulate("Many connections.", {kDoorbells, kReads, kWrites, kTime},
                 {{"write_1_qp", "A write, on 1 QP"},
                  {"write_1000_qps", "A write, on 1,000 QPs in turn"},
                  {"connect", "Resolving, creating a QP and connecting"}});
  const double rate = 1e6 / results.at("costs/connect/microseconds");
  results.set_positive("costs/connections_per_second", rate);
  std::printf("\nThat is %.0f connections a second, one after another, in the lab.\n", rate);
}

}  // namespace t3bench
