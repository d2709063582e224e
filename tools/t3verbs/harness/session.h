// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One run: its options, the side channel, and the device on each host.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "harness/cm_id.h"
#include "harness/features.h"
#include "harness/side_channel.h"
#include "harness/wait.h"

namespace t3verbs {

struct Options {
  // The passive host's address. That host listens; the active one connects.
  std::string address;
  bool passive = false;
  uint16_t port = 18600;
  Duration timeout = std::chrono::seconds(30);
  uint64_t seed = 1;
  bool allow_tuning = false;
  bool ignore_deviations = false;
};

// What the hosts know about each other.
struct Host {
  Family family = Family::kOther;
  bool may_tune = false;
  bool runs_port_mapper = false;
};

class Session {
 public:
  // Meets the other host, and opens the RDMA device that carries the side channel's address.
  static Session& start(const Options& options);
  static Session& current();
  static void finish();

  explicit Session(const Options& options);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] SideChannel& channel() { return *channel_; }
  [[nodiscard]] const Host& here() const { return here_; }
  [[nodiscard]] const Host& there() const { return there_; }
  [[nodiscard]] const Address& local_address() const { return local_address_; }
  [[nodiscard]] const Address& other_address() const { return other_address_; }
  [[nodiscard]] ibv_context* context() const { return device_id_->get()->verbs; }
  [[nodiscard]] uint8_t device_port() const { return device_id_->get()->port_num; }
  [[nodiscard]] const ibv_device_attr& device() const { return device_; }

  // Ports for listeners come in turn from the thousand above the side channel's.
  uint16_t next_port();

 private:
  void open_device();
  void introduce();

  Options options_;
  std::unique_ptr<SideChannel> channel_;
  Address local_address_;
  Address other_address_;
  std::unique_ptr<CmId> device_id_;
  ibv_device_attr device_{};
  Host here_;
  Host there_;
  unsigned ports_used_ = 0;
};

constexpr uint16_t kPortRange = 1000;

}  // namespace t3verbs
