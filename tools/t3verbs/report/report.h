// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The one file that goes with a bug report.
#pragma once

#include <fstream>
#include <string>

#include "harness/session.h"

namespace t3verbs {

class Report {
 public:
  // Describes the host at once, so that the file is of use even if the tests hang the machine.
  explicit Report(const std::string& path);

  // Before the tests run, and after them.
  void follow_tests(const Session& session);
  void add_assumptions();
  // Adds the driver's state and the kernel's log. Throws if the file could not be written.
  void finish();
  // The same, for a run that could not start.
  void abandon(const std::string& reason);

 private:
  void heading(const std::string& title);
  void copy_files(const std::string& pattern);
  void describe_software();
  void describe_cards();
  void add_final_state();

  std::string path_;
  std::ofstream file_;
};

}  // namespace t3verbs
