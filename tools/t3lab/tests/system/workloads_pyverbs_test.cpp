// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// rdma-core's own Python tests.
#include <fnmatch.h>
#include <gmock/gmock.h>

#include "fixture.h"

namespace t3lab {
namespace {

using Names = std::vector<std::string>;

// In the checkout, where Python can unpack and compile them faster than in a guest.
const std::string kSuite = "/src/build/pyverbs/tests";

Names lines_starting(const std::string& text, std::string_view start) {
  Names lines;
  for (const std::string_view line : complete_lines(text)) {
    if (line.starts_with(start)) lines.emplace_back(line);
  }
  return lines;
}

Names unpack_and_list_cases() {
  const Result listing = run_program({"/bin/bash", "-ec", "suite=" + kSuite + R"(
    rm -rf $suite; mkdir -p $suite; cd $suite
    cp /usr/share/doc/rdma-core/tests/*.py* .; gunzip *.gz
    python3 run_tests.py --list-tests | sed 's/^tests\.//' >cases
    cat cases)"});
  return lines_starting(listing.output, "test_");
}

class Pyverbs : public SystemTest {
 protected:
  Pyverbs() {
    const Names patterns = lines_starting(
        read_file("/src/tools/t3lab/tests/system/workloads/pyverbs_inapplicable.txt"), "test_");
    applicable_ = unpack_and_list_cases();
    for (const std::string& pattern : patterns) {
      const auto matches = [&](const std::string& name) {
        return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
      };
      std::ranges::copy_if(applicable_, std::back_inserter(inapplicable_), matches);
      EXPECT_GT(std::erase_if(applicable_, matches), 0) << pattern << " excludes nothing";
    }
  }

  Result run_cases(const Names& cases, Seconds timeout) {
    std::string command = "python3 " + kSuite + "/run_tests.py -v --dev $DEV --gid 0";
    for (const std::string& name : cases) command += " " + name;
    return shared_lab().a().run(command, timeout);
  }

  Names applicable_;
  Names inapplicable_;
};

// A run in which cases are skipped would end in "OK (skipped=N)".
TEST_F(Pyverbs, EveryApplicableCasePasses) {
  ASSERT_FALSE(applicable_.empty());
  const Result result = run_cases(applicable_, Seconds(300));
  EXPECT_TRUE(succeeded(result));
  EXPECT_THAT(result.output, testing::ContainsRegex("Ran " + std::to_string(applicable_.size()) +
                                                    " tests in [0-9.]+s\n\nOK\n"));
}

// They also make many requests that the driver must refuse without harm.
TEST_F(Pyverbs, SlowInapplicableCasesComeToAnEnd) {
  EXPECT_THAT(run_cases(inapplicable_, Seconds(1800)).output,
              testing::HasSubstr("Ran " + std::to_string(inapplicable_.size()) + " tests"));
}

}  // namespace
}  // namespace t3lab
