// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <string>
#include <vector>

#include "lab/channel.h"

namespace t3lab {

// QEMU's machine protocol, QMP.
class Monitor {
 public:
  Monitor() = default;
  explicit Monitor(LineChannel channel) : channel_(std::move(channel)) {}

  // Takes and returns JSON. An error reply is thrown.
  std::string execute(const std::string& command, const std::string& arguments = "{}");

  // Returns once the guest has given the device up and QEMU has removed it.
  void remove_device(const std::string& id);

 private:
  std::string exchange(const std::string& command, const std::string& arguments);
  std::string next_message(const Deadline& deadline);

  LineChannel channel_;
  bool negotiated_ = false;
  std::vector<std::string> removed_devices_;
};

}  // namespace t3lab
