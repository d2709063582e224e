// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "report/report.h"

#include <fnmatch.h>
#include <gtest/gtest.h>
#include <sys/klog.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <sstream>
#include <string_view>
#include <vector>

#include "harness/system.h"
#include "report/assumptions.h"
#include "report/diagnosis.h"

namespace t3verbs {
namespace {

using ::testing::TestInfo;

std::string full_name(const TestInfo& test) {
  return std::string(test.test_suite_name()) + "." + test.name();
}

std::vector<const TestInfo*> tests_that_ran() {
  const ::testing::UnitTest& all = *::testing::UnitTest::GetInstance();
  std::vector<const TestInfo*> tests;
  for (int i = 0; i < all.total_test_suite_count(); ++i) {
    const ::testing::TestSuite& suite = *all.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) {
      if (suite.GetTestInfo(j)->should_run()) tests.push_back(suite.GetTestInfo(j));
    }
  }
  return tests;
}

std::string_view outcome(const ::testing::TestResult& result) {
  if (result.Failed()) return "FAILED";
  return result.Skipped() ? "skipped" : "passed";
}

// Writes as the tests go, so that the file names one that never ends.
class ResultWriter : public ::testing::EmptyTestEventListener {
 public:
  explicit ResultWriter(std::ostream& file) : file_(file) {}

  void OnTestStart(const TestInfo& test) override {
    file_ << full_name(test) << ": " << std::flush;
  }

  void OnTestEnd(const TestInfo& test) override {
    const ::testing::TestResult& result = *test.result();
    file_ << outcome(result) << '\n';
    for (int i = 0; i < result.total_part_count(); ++i) {
      file_ << "        " << result.GetTestPartResult(i).message() << '\n';
    }
    file_.flush();
  }

 private:
  std::ostream& file_;
};

std::string lines_with(const std::string& text, const std::vector<std::string_view>& words) {
  std::istringstream lines(text);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    if (std::ranges::any_of(words, [&](auto word) { return line.find(word) != line.npos; })) {
      kept += line + "\n";
    }
  }
  return kept;
}

std::string kernel_log() {
  constexpr int kReadAll = 3;
  std::string log(kMiB, '\0');
  const int length = klogctl(kReadAll, log.data(), static_cast<int>(log.size()));
  if (length < 0) return "cannot be read: " + error_text(errno) + "\n";
  log.resize(static_cast<size_t>(length));
  return lines_with(log, {"cxgb", "infiniband", "iwpm", "siw", "DMAR", "AMD-Vi", "WARNING", "BUG"});
}

}  // namespace

Report::Report(const std::string& path) : path_(path), file_(path) {
  if (!file_) throw Failure("cannot write " + path + ": " + error_text(errno));
  file_ << "t3verbs report\n";
  describe_software();
  describe_cards();
  file_.flush();
}

void Report::heading(const std::string& title) { file_ << "\n== " << title << " ==\n"; }

void Report::copy_files(const std::string& pattern) {
  for (const std::string& path : matching_paths(pattern)) {
    const std::string text = read_file(path);
    file_ << path << (text.find('\n') == std::string::npos ? ": " : ":\n") << text << '\n';
  }
}

void Report::describe_software() {
  heading("Diagnosis");
  const std::vector<std::string> reasons = why_no_device();
  for (const std::string& reason : reasons) file_ << reason << '\n';
  if (reasons.empty()) file_ << "an RDMA device is usable\n";
  if (const std::string warning = memlock_warning(); !warning.empty()) file_ << warning << '\n';

  heading("Software");
  copy_files("/proc/version");
  file_ << lines_with(read_file("/etc/os-release"), {"PRETTY_NAME"});
  copy_files("/sys/module/*cxgb3/*version");
  copy_files("/sys/module/*cxgb3/parameters/*");
  file_ << "iwpmd: " << (process_runs("iwpmd") ? "running" : "not running") << '\n';
  // The names of the libraries in use carry their versions.
  std::istringstream maps(
      lines_with(read_file("/proc/self/maps"), {"/libibverbs.so", "/librdmacm", "/libcxgb3"}));
  std::set<std::string> libraries;
  for (std::string line; std::getline(maps, line);) libraries.insert(line.substr(line.find('/')));
  for (const std::string& library : libraries) file_ << library << '\n';
}

void Report::describe_cards() {
  heading("Cards");
  for (const std::string& card : t3_cards()) {
    for (const char* file : {"/device", "/subsystem_device", "/revision", "/current_link_*",
                             "/iommu_group/type", "/net/*/operstate", "/net/*/mtu"}) {
      copy_files(card + file);
    }
  }
  heading("RDMA devices");
  for (const char* file : {"fw_ver", "hw_rev", "hca_type", "board_id", "ports/*/state"}) {
    copy_files(std::string("/sys/class/infiniband/*/") + file);
  }
}

void Report::follow_tests(const Session& session) {
  heading("Tests");
  file_ << name_of(session.here().family) << " ("
        << (session.options().passive ? "passive" : "active") << ") against "
        << name_of(session.there().family) << ", seed " << session.options().seed << '\n';
  ::testing::UnitTest::GetInstance()->listeners().Append(new ResultWriter(file_));
}

void Report::add_assumptions() {
  heading("Assumptions about the card");
  const std::vector<const TestInfo*> tests = tests_that_ran();
  for (const Assumption& assumption : kAssumptions) {
    std::string_view verdict = "not tried";
    for (const TestInfo* test : tests) {
      if (!has_t3(assumption.side)) break;
      if (fnmatch(assumption.tests, full_name(*test).c_str(), 0) != 0) continue;
      if (test->result()->Failed()) {
        verdict = "IN DOUBT ";
        break;
      }
      if (test->result()->Passed()) verdict = "held     ";
    }
    file_ << verdict << ' ' << assumption.statement << " (" << assumption.tests << ")\n";
  }
}

void Report::add_final_state() {
  heading("Counters and resources");
  copy_files("/sys/class/infiniband/*/hw_counters/*");
  copy_files("/sys/class/infiniband/*/ports/*/hw_counters/*");
  copy_files("/sys/kernel/debug/iw_cxgb3/*/resources");
  heading("Kernel log");
  file_ << kernel_log() << std::flush;
}

void Report::finish() {
  add_final_state();
  if (!file_) throw Failure("cannot write " + path_ + ": " + error_text(errno));
}

void Report::abandon(const std::string& reason) {
  heading("The tests did not run");
  file_ << reason << '\n';
  add_final_state();
}

}  // namespace t3verbs
