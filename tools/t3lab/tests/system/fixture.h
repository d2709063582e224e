// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The base of the tests that need guests. They all live in one program, to share boots.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "lab/error.h"
#include "lab/lab.h"
#include "lab/text.h"

namespace t3lab {

// A test fails if, by its end, a kernel has warned or an emulator has seen an unexpected violation.
class SystemTest : public testing::Test {
 protected:
  // Hosts that other tests with an equal configuration use too, so leave them as you found them.
  // Their cards' switches are put back for you. They are thrown away if the test fails.
  Lab& shared_lab(const Config& config = {});

  // Hosts for this test alone.
  Lab& own_lab(const Config& config = {});

  // For a test that has changed its shared hosts for good.
  void discard_labs() { discard_ = true; }
  [[nodiscard]] bool discarding() const { return discard_; }

  void TearDown() override;

 private:
  std::vector<std::shared_ptr<Lab>> shared_;
  std::vector<std::shared_ptr<Lab>> own_;
  bool discard_ = false;
};

struct Exchange {
  Result server;
  Result client;
};

// Starts the server, waits until it listens on the rdma_cm `port`, runs the client and waits for
// both. The test fails unless both exit with 0.
Exchange serve_and_connect(Host& server, const std::string& server_command, Host& client,
                           const std::string& client_command, int port,
                           Seconds timeout = kDefaultTimeout);

// Adds a row to the table that ends the run, such as ("20 unloads under load", "0 requests").
void report_trial(const std::string& tried, const std::string& lost);

// A port that no earlier test has used.
int fresh_port();

// For EXPECT_TRUE(succeeded(job.wait())), which then shows the output of a failure.
testing::AssertionResult succeeded(const Result& result);

}  // namespace t3lab
