// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <poll.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "guest/protocol.h"
#include "lab/card.h"
#include "lab/config.h"
#include "lab/job.h"
#include "lab/monitor.h"

namespace t3lab {

class Lab;

// One guest with its cards. Commands are bash, run as root, with these variables set:
// $A and $B, the addresses; $SELF and $PEER, the same from this host's side; $IF and $DEV.
// Further links have $A2, $IF2, $DEV2 and so on.
class Host {
 public:
  Host(Lab& lab, int index);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Device device() const;
  [[nodiscard]] std::string address(int link = 0) const { return ip_address(index_, link); }
  Lab& lab() { return lab_; }

  Job start(const std::string& command, OutputHandler handler = {});
  Job start_on_terminal(const std::string& command, OutputHandler handler);
  Result run(const std::string& command, Seconds timeout = kDefaultTimeout);

  // Runs under `set -eo pipefail` and returns the output. Throws unless the status is 0.
  std::string check(const std::string& command, Seconds timeout = kDefaultTimeout);

  // Repeats a command until it succeeds.
  void wait_until(const std::string& condition, Seconds timeout = kDefaultTimeout);

  // For an rdma_cm listener on this port, or on any port if it is 0. Throws if `server` ends first.
  void wait_for_listener(int port, const Job* server = nullptr);
  void wait_for_tcp_listener(int port, const Job* server = nullptr);

  Card& card(int index = 0) { return cards_.at(index); }
  void restore_switches() {
    for (Card& each : cards_) each.restore_switches();
  }
  Monitor& monitor() { return monitor_; }

  // QEMU survives unplugging only with the switch interrupts=msi.
  void unplug(int card = 0);
  void plug(int card = 0);

  [[nodiscard]] std::string kernel_log() const;

 private:
  friend class Job;
  friend class Lab;

  void start_cards();
  void start_qemu();
  Job start_bring_up();
  void finish_bring_up(const Result& result);
  void freeze();
  void stop();
  std::optional<std::string> fault();

  Job start_job(MessageType type, const std::string& command, OutputHandler handler);
  void wait_while_running(const std::string& condition, const Job* server);
  void send(const Message& message);
  [[nodiscard]] pollfd poll_request() const;
  void flush();
  void transfer();
  void dispatch(const Message& message);
  [[nodiscard]] std::string log_path(const std::string& kind) const;

  Lab& lab_;
  int index_;
  std::string name_;
  std::string variables_;
  Fd command_log_;
  std::deque<Card> cards_;
  std::optional<Process> qemu_;
  Monitor monitor_;

  Fd agent_;
  std::string incoming_;
  std::string outgoing_;
  bool ready_ = false;
  bool stopped_ = false;
  uint32_t last_job_ = 0;
  std::map<uint32_t, std::weak_ptr<JobState>> jobs_;
};

}  // namespace t3lab
