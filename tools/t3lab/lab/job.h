// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lab/deadline.h"
#include "lab/process.h"

namespace t3lab {

class Host;

using OutputHandler = std::function<void(std::string_view)>;

struct JobState {
  uint32_t id = 0;
  std::string command;
  OutputHandler handler;  // takes the output instead of `output`
  std::string output = {};
  std::optional<int> status = {};
};

// A command in a guest. If it is still running when this object goes, its process group is killed.
// It must not outlive its lab.
class [[nodiscard]] Job {
 public:
  Job(Host& host, std::shared_ptr<JobState> state) : host_(&host), state_(std::move(state)) {}
  Job(Job&&) = default;
  ~Job();

  // Both throw Timeout, and Error if a guest or an emulator fails meanwhile.
  Result wait(Seconds timeout = kDefaultTimeout);
  void wait_for_output(const std::string& text, Seconds timeout = kDefaultTimeout);

  void signal(int number);
  void type(std::string_view keys);

  // As of the lab's last wait.
  [[nodiscard]] std::optional<int> status() const { return state_->status; }
  [[nodiscard]] const std::string& output() const { return state_->output; }

 private:
  [[nodiscard]] std::string describe() const;

  Host* host_;
  std::shared_ptr<JobState> state_;
};

}  // namespace t3lab
