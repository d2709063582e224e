// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/job.h"

#include <csignal>

#include "lab/error.h"
#include "lab/lab.h"
#include "lab/text.h"

namespace t3lab {

Job::~Job() {
  if (!state_ || state_->status) return;
  state_->handler = nullptr;
  signal(SIGKILL);
}

Result Job::wait(Seconds timeout) {
  const Deadline deadline = host_->lab().deadline(timeout);
  if (!host_->lab().serve_until([&] { return status().has_value(); }, deadline)) {
    throw Timeout(deadline.describe() + " waiting for " + describe());
  }
  return {status().value_or(-1), output()};
}

void Job::wait_for_output(const std::string& text, Seconds timeout) {
  const Deadline deadline = host_->lab().deadline(timeout);
  host_->lab().serve_until([&] { return status() || contains(output(), text); }, deadline);
  if (contains(output(), text)) return;
  if (status()) throw Error("'" + text + "' never came from " + describe());
  throw Timeout(deadline.describe() + " waiting for '" + text + "' from " + describe());
}

void Job::signal(int number) { host_->send({MessageType::signal, state_->id, number}); }

void Job::type(std::string_view keys) {
  host_->send({MessageType::input, state_->id, 0, std::string(keys)});
}

std::string Job::describe() const {
  return "host " + host_->name() + ": " + state_->command + "\n" + last_lines(output(), 40);
}

}  // namespace t3lab
