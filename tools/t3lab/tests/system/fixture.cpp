// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fixture.h"

#include <list>

namespace t3lab {
namespace {

// Idle hosts cost memory and a little CPU.
constexpr size_t kLabsKept = 3;

// Most recently used first.
std::list<std::shared_ptr<Lab>> idle_labs;

// The running test's lines for the table.
std::string trial;

void expect_no_fault(Lab& lab) {
  if (const auto fault = lab.fault()) {
    ADD_FAILURE() << *fault << "\nlogs are in " << outside_path(lab.log_directory());
  }
}

// An object counts as lost once two scans have not found it.
void expect_no_leak(Lab& lab) {
  const char* scan = "cd /sys/kernel/debug; echo scan >kmemleak; echo scan >kmemleak; cat kmemleak";
  Job on_a = lab.a().start(scan);
  Job on_b = lab.b().start(scan);
  for (const Result& result : {on_a.wait(), on_b.wait()}) {
    EXPECT_TRUE(succeeded(result));
    EXPECT_EQ(result.output, "");
  }
}

void retire(Lab& lab) {
  lab.shut_down();
  expect_no_fault(lab);
}

// The plain configuration is the one that most tests want, so it is kept to the end.
void make_room() {
  if (idle_labs.size() < kLabsKept) return;
  auto oldest = std::prev(idle_labs.end());
  if ((*oldest)->config() == Config{}) --oldest;
  retire(**oldest);
  idle_labs.erase(oldest);
}

class IdleLabs : public testing::Environment {
  void TearDown() override {
    for (const auto& lab : idle_labs) retire(*lab);
    idle_labs.clear();
  }
};

// Ends the run with a table of what report_trial() was told.
class TrialTable : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    if (trial.empty()) return;
    rows_ += std::string(test.result()->Passed() ? "passed  " : "FAILED  ") +
             test.test_suite_name() + "." + test.name() + "\n" + std::exchange(trial, {});
  }

  void OnTestProgramEnd(const testing::UnitTest& /*tests*/) override {
    if (!rows_.empty()) std::printf("\nWhat was tried, and what was lost:\n%s", rows_.c_str());
  }

  std::string rows_;
};

}  // namespace

Lab& SystemTest::shared_lab(const Config& config) {
  const auto matches = [&](const auto& lab) { return lab->config() == config; };
  if (const auto mine = std::ranges::find_if(shared_, matches); mine != shared_.end()) {
    return **mine;
  }
  if (const auto idle = std::ranges::find_if(idle_labs, matches); idle != idle_labs.end()) {
    shared_.push_back(*idle);
    idle_labs.erase(idle);
  } else {
    make_room();
    shared_.emplace_back(std::make_shared<Lab>(config))->boot();
  }
  return *shared_.back();
}

Lab& SystemTest::own_lab(const Config& config) {
  own_.emplace_back(std::make_shared<Lab>(config))->boot();
  return *own_.back();
}

void SystemTest::TearDown() {
  for (const auto* labs : {&own_, &shared_}) {
    for (const auto& lab : *labs) {
      if (lab->config().kernel != "debug" || HasFailure()) continue;
      EXPECT_NO_THROW(expect_no_leak(*lab));
    }
  }
  for (const auto& lab : own_) retire(*lab);
  for (const auto& lab : shared_) {
    if (discard_ || HasFailure() || lab->fault()) {
      retire(*lab);
    } else {
      for (Host* host : {&lab->a(), &lab->b()}) host->restore_switches();
      idle_labs.push_front(lab);
    }
  }
  if (!HasFailure()) return;
  for (const auto* labs : {&own_, &shared_}) {
    for (const auto& lab : *labs) {
      std::printf("logs are in %s\n", outside_path(lab->log_directory()).c_str());
    }
  }
}

Exchange serve_and_connect(Host& server, const std::string& server_command, Host& client,
                           const std::string& client_command, int port, Seconds timeout) {
  Job serving = server.start(server_command);
  server.wait_for_listener(port, &serving);
  Exchange exchange;
  exchange.client = client.run(client_command, timeout);
  if (exchange.client.status != 0) {
    // The server may never hear of it.
    throw Error("the client on host " + client.name() + " exited with status " +
                std::to_string(exchange.client.status) + ": " + client_command + "\n" +
                last_lines(exchange.client.output, 60) + "\nthe server said:\n" +
                last_lines(serving.output(), 60));
  }
  exchange.server = serving.wait(timeout);
  EXPECT_TRUE(succeeded(exchange.server)) << "on host " << server.name() << ": " << server_command;
  return exchange;
}

void report_trial(const std::string& tried, const std::string& lost) {
  constexpr size_t kWidth = 70;
  trial += "        " + tried + std::string(kWidth - std::min(kWidth, tried.size()), ' ') +
           "  lost: " + lost + "\n";
}

int fresh_port() {
  static int last = 21000;
  return ++last;
}

testing::AssertionResult succeeded(const Result& result) {
  if (result.status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << result.status << "\n"
                                     << last_lines(result.output, 100);
}

}  // namespace t3lab

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new t3lab::IdleLabs);
  testing::UnitTest::GetInstance()->listeners().Append(new t3lab::TrialTable);
  const int status = RUN_ALL_TESTS();
  if (status != 0 || GTEST_FLAG_GET(list_tests)) return status;
  if (testing::UnitTest::GetInstance()->test_to_run_count() != 0) return 0;
  std::printf("No test matches the filter.\n");
  return 1;
}
