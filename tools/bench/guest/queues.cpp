// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What posting, polling, arming and connecting cost.
#include <fstream>

#include "guest/links.h"
#include "guest/suites.h"

namespace t3bench {
namespace {

constexpr int kPosts = 100;
constexpr int kFreshCqs = 32;
constexpr int kRearms = 10000;
constexpr int kManyQps = 1000;

void write_to_each(Links& links, int writes) {
  for (int i = 0; i < writes; ++i) {
    links.post_writes(i % links.size(), 1);
    links.await_completion();
  }
}

void arm_repeatedly(ibv_cq* cq) {
  for (int i = 0; i < kRearms; ++i) t3verbs::check(ibv_req_notify_cq(cq, 0), "ibv_req_notify_cq");
}

// Reading one of the module's files runs that step.
double kernel_step(const std::string& step) {
  double result = 0;
  if (!(std::ifstream("/sys/kernel/debug/t3kcost/" + step) >> result)) {
    t3verbs::fail("t3kcost is not loaded, or its step " + step + " failed");
  }
  return result;
}

}  // namespace

void measure_posting(Client& client) {
  Links links(client.context);
  links.connect(client.server, kPosts);
  // Under TCG, the first run of any code includes its translation.
  write_to_each(links, kManyQps);
  client.phases.measure("write", kPosts, [&] { write_to_each(links, kPosts); });
  client.phases.measure("write_chain", kPosts, [&] {
    for (int i = 0; i < kPosts; ++i) {
      links.post_writes(0, Links::kLongestChain);
      links.await_completion();
    }
  });
  client.phases.measure("receive", kPosts, [&] {
    for (int i = 0; i < kPosts; ++i) links.post_receive(0);
  });
}

void measure_arming(Client& client) {
  std::deque<t3verbs::CompletionQueue> cqs;
  for (int i = 0; i < kFreshCqs; ++i) cqs.emplace_back(client.context, 1);
  const auto arm_all = [&](bool solicited_only) {
    for (const t3verbs::CompletionQueue& cq : cqs) cq.arm(solicited_only);
  };
  client.phases.measure("arm_idle", kFreshCqs, [&] { arm_all(true); });
  client.phases.measure("arm_wider", kFreshCqs, [&] { arm_all(false); });
  client.phases.measure("arm_again", kRearms, [&] { arm_repeatedly(cqs.front().get()); });

  Links links(client.context);
  links.connect(client.server);
  links.leave_completion_waiting();
  client.phases.measure("arm_waiting", kRearms, [&] { arm_repeatedly(links.cq()); });
  links.await_completion();
}

void measure_scale(Client& client) {
  Links links(client.context);
  links.connect(client.server);
  write_to_each(links, kManyQps);
  client.phases.measure("write_1_qp", kManyQps, [&] { write_to_each(links, kManyQps); });
  client.phases.measure("connect", kManyQps - 1, [&] {
    while (links.size() < kManyQps) links.connect(client.server);
  });
  // The first use of a QP faults its pages in.
  write_to_each(links, kManyQps);
  client.phases.measure("write_1000_qps", kManyQps, [&] { write_to_each(links, kManyQps); });
}

void measure_kernel(Client& client) {
  for (const std::string step : {"arm_idle", "arm_wider", "arm_again", "arm_waiting", "receive"}) {
    const std::string name = "kernel_" + step;
    double calls = 0;
    client.phases.measure(name, 1, [&] { calls = kernel_step(step); });
    Phases::report(name, "operations", calls);
    Phases::report(name, "microseconds", kernel_step("nanoseconds") / 1000);
  }
  Phases::report("kernel_receive", "allocations", kernel_step("count_allocations"));
}

}  // namespace t3bench
