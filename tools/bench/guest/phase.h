// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace t3bench {

// Stretches of work around which the host reads the card's counters.
class Phases {
 public:
  // The name of the RDMA device.
  explicit Phases(std::string device) : device_(std::move(device)) {}

  [[nodiscard]] const std::string& device() const { return device_; }

  // Prints "NAME/FIGURE VALUE" lines for `work`, which does that many operations. For strace, it
  // runs between two calls of getppid().
  void measure(const std::string& name, int operations, const std::function<void()>& work);

  static void report(const std::string& name, const std::string& figure, double value);

 private:
  void meet_host(const std::string& name);

  std::string device_;
  int meetings_ = 0;
};

}  // namespace t3bench
