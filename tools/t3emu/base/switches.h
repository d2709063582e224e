// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The settings behind --set. switch_table() has each one's default and meaning.
#pragma once

#include "base/timers.h"
#include "base/violations.h"

#include <string>
#include <string_view>
#include <vector>

namespace t3emu {

// Enumerators are in the order of the values that the table lists.
enum class Board : uint8_t { t310, t320 };
enum class InterruptMode : uint8_t { msix, msi, intx };
enum class Direction : uint8_t { tx, rx, both };
enum class DoneWhen : uint8_t { dma, ack };
enum class CloseStatus : uint8_t { at_fin, late, never };
enum class TerminateMessage : uint8_t { before, after, never };
enum class TidOrder : uint8_t { oldest, newest, random };

struct Switches {
  Switches();

  // Takes "KEY=VALUE". Throws std::invalid_argument, with a message for the user, and then changes
  // nothing.
  void set(std::string_view assignment, bool card_exists = false);
  // Leaves `expect` and `allow` alone, since violations that have occurred stay counted.
  void restore(const Switches& earlier);
  // The switches that are not at their default, as "KEY=VALUE KEY=VALUE".
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] unsigned ports() const { return board == Board::t320 ? 2 : 1; }

  Board board{};
  InterruptMode interrupts{};
  uint64_t pmrx_size{};
  uint64_t bar2_size{};
  uint64_t max_tids{};
  uint64_t seed{};
  uint64_t quirks{};
  ViolationSet expect;
  ViolationSet allow;
  bool strict_binding{};
  bool hold_new_tid{};

  double loss{};
  double reorder{};
  double duplicate{};
  double corrupt{};
  Nanoseconds delay{};
  Direction impair{};
  uint64_t tcp_speedup{};
  double doorbell_loss{};

  Nanoseconds cqe_delay{};
  Nanoseconds cqe_jitter{};
  Nanoseconds ring_delay{};
  Nanoseconds control_qp_delay{};
  Nanoseconds control_queue_delay{};
  Nanoseconds offload_delay{};
  Nanoseconds read_delay{};
  Nanoseconds abort_gap{};

  bool junk{};
  bool control_first{};
  bool buffered_messages{};
  bool tcp_timestamps{};
  bool tcp_sack{};
  bool tcp_window_scaling{};
  TidOrder tid_order{};
  bool hold_tuple{};
  bool duplicate_listeners{};
  bool reset_refused_syn{};
  bool reset_on_timeout{};
  bool repeat_advice{};
  uint64_t rx_data_split{};
  DoneWhen tx_ack{};
  bool zero_credit_acks{};
  bool abort_status_differs{};
  CloseStatus close_status{};
  bool close_drains{};
  TerminateMessage terminate_message{};
  DoneWhen send_completion{};
  bool error_cqes{};
  bool narrowing_arm{};
  bool receives_overtake{};
  bool early_receive_errors{};
  bool rtr_needs_read{};
  bool partial_transfers{};
  bool bounds_first{};
  bool zero_length_checks{};
  bool overlong_is_pdu_error{};
  bool reregister_valid{};
  bool reinvalidate_fails{};

 private:
  void assign(size_t index, std::string_view value);
  void draw_quirks();

  std::vector<std::string> values_;  // by position in the table
  std::vector<bool> chosen_;         // set by the user, so quirks leaves it alone
};

struct SwitchInfo {
  std::string_view name;
  std::string_view values;  // "a|b", or a placeholder such as DURATION
  std::string_view initial;
  std::string_view
      draws;  // what quirks=SEED picks from, as "a|b"; empty if it never touches the switch
  std::string_view help;
  bool (*parse)(Switches&, const SwitchInfo&, std::string_view);
  bool fixed = false;  // only before the card exists
};

std::span<const SwitchInfo> switch_table();
std::optional<uint64_t> parse_number(std::string_view text);

}  // namespace t3emu
