// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "lab/deadline.h"
#include "lab/fd.h"

namespace t3lab {

using Arguments = std::vector<std::string>;

struct Result {
  int status = 0;      // as a shell gives it: 128 + N for signal N
  std::string output;  // standard output and standard error together
};

// A child in its own process group. It dies with this object, and with this process.
class Process {
 public:
  struct Files {
    int output = -1;
    int errors = -1;
    std::vector<int> inherited = {};
    int input = -1;  // /dev/null by default
  };

  Process(const Arguments& arguments, const Files& files);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }

  // To the whole group, as a terminal would.
  void signal(int number);

  // The exit status, or nothing if it is still running at the deadline.
  std::optional<int> wait(const Deadline& deadline);

 private:
  pid_t pid_ = -1;
  Fd pidfd_;
  std::optional<int> status_;
};

// Runs a program on this side of the guests, such as tshark. Throws Timeout.
Result run_program(const Arguments& arguments, Seconds timeout = kDefaultTimeout);

inline int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace t3lab
