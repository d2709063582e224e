// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// t3verbs: tests of the verbs and of connection management between two iWARP hosts.
#include <gtest/gtest.h>

#include <iostream>
#include <memory>

#include "command_line.h"
#include "harness/session.h"
#include "report/diagnosis.h"
#include "report/report.h"

namespace t3verbs {
namespace {

constexpr int kCannotRun = 2;

int run_tests(const CommandLine& command, Report* report) {
  if (GTEST_FLAG_GET(filter) == "*" && !command.all) GTEST_FLAG_SET(filter, "-*Slow*");
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();

  if (const std::vector<std::string> reasons = why_no_device(); !reasons.empty()) {
    std::string text = "this host has no usable RDMA device";
    for (const std::string& reason : reasons) text += "\n  - " + reason;
    throw Failure(text);
  }
  const Session& session = Session::start(command.options);
  if (const std::string warning = memlock_warning(); !warning.empty()) {
    std::cerr << "t3verbs: " << warning << '\n';
  }
  std::cout << "t3verbs: " << session.context()->device->name << " ("
            << name_of(session.here().family) << ") at " << session.local_address().host()
            << " against " << name_of(session.there().family) << " at "
            << session.other_address().host() << ", seed " << command.options.seed << '\n';

  if (report != nullptr) report->follow_tests(session);
  int status = RUN_ALL_TESTS();
  if (::testing::UnitTest::GetInstance()->test_to_run_count() == 0) {
    std::cerr << "t3verbs: no test matches the filter\n";
    status = kCannotRun;
  }
  if (report != nullptr) report->add_assumptions();
  Session::finish();
  return status;
}

int run(const CommandLine& command) {
  std::unique_ptr<Report> report;
  try {
    if (!command.report.empty()) report = std::make_unique<Report>(command.report);
    int status = 0;
    if (!command.options.address.empty() || GTEST_FLAG_GET(list_tests)) {
      status = run_tests(command, report.get());
    } else {
      for (const std::string& reason : why_no_device()) {
        std::cerr << "t3verbs: " << reason << '\n';
        status = 1;
      }
    }
    if (report) report->finish();
    return status;
  } catch (const Failure& failure) {
    std::cerr << "t3verbs: " << failure.what() << '\n';
    if (report) report->abandon(failure.what());
    return kCannotRun;
  }
}

}  // namespace
}  // namespace t3verbs

int main(int argc, char** argv) {
  t3verbs::CommandLine command;
  if (const std::optional<int> status = t3verbs::parse_command_line(argc, argv, command)) {
    return *status;
  }
  std::vector<char*> arguments{argv[0]};
  for (std::string& argument : command.gtest_arguments) arguments.push_back(argument.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  ::testing::InitGoogleTest(&count, arguments.data());
  if (count > 1) {
    std::cerr << "t3verbs: unknown option " << arguments[1] << '\n';
    return t3verbs::kCannotRun;
  }
  return t3verbs::run(command);
}
