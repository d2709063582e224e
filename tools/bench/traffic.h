// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <string>

#include "lab/lab.h"
#include "lab/perftest.h"

namespace t3bench {

// Single runs of stock programs, with host a as the server. Each throws unless it has a result.
class Traffic {
 public:
  struct Storage {
    double small_reads_per_second = 0;
    double large_reads_mib_per_second = 0;
  };

  Traffic(t3lab::Lab& lab, std::string name) : lab_(lab), name_(std::move(name)) {}

  [[nodiscard]] const std::string& name() const { return name_; }

  void set_mtu(int mtu);
  // Half a round trip, in microseconds.
  double send_latency(uint64_t bytes);
  double writes_per_second(uint64_t bytes);

  void attach_nvme();
  Storage read_nvme();

 private:
  t3lab::PerftestRow perftest(const std::string& test, uint64_t bytes, uint64_t iterations);
  [[nodiscard]] uint64_t iterations(uint64_t bytes, uint64_t most) const;

  t3lab::Lab& lab_;
  std::string name_;
  int port_ = 20000;
};

}  // namespace t3bench
