// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/switches.h"

#include "base/random.h"

#include <fmt/core.h>

#include <charconv>
#include <stdexcept>

namespace t3emu {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

template <typename Number>
std::optional<Number> parse_all(std::string_view text) {
  Number value{};
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
  if (error != std::errc{} || end != std::to_address(text.end())) return std::nullopt;
  return value;
}

// A number between 0 and `limit`, followed by `unit`.
std::optional<double> parse_quantity(std::string_view text, std::string_view unit, double limit) {
  if (!text.ends_with(unit)) return std::nullopt;
  const auto value = parse_all<double>(text.substr(0, text.size() - unit.size()));
  return value && *value >= 0 && *value <= limit ? value : std::nullopt;
}

std::optional<Nanoseconds> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 3> units{
      {{"us", 1e3}, {"ms", 1e6}, {"s", 1e9}}};
  constexpr double longest = 60e9;
  if (text == "0") return 0;
  for (const auto& [unit, scale] : units) {
    if (const auto value = parse_quantity(text, unit, longest / scale))
      return static_cast<Nanoseconds>(*value * scale);
  }
  return std::nullopt;
}

std::optional<size_t> position_in(std::string_view choices, std::string_view text) {
  const auto parts = split(choices, '|');
  const auto found = std::find(parts.begin(), parts.end(), text);
  return found == parts.end() ? std::nullopt : std::optional<size_t>(found - parts.begin());
}

template <typename Target, typename Value>
bool store(Target& target, const std::optional<Value>& value) {
  if (value) target = static_cast<Target>(*value);
  return value.has_value();
}

template <auto Member>
bool choice(Switches& switches, const SwitchInfo& info, std::string_view text) {
  return store(switches.*Member, position_in(info.values, text));
}

template <auto Member>
bool listed_number(Switches& switches, const SwitchInfo& info, std::string_view text) {
  return position_in(info.values, text) && store(switches.*Member, parse_number(text));
}

template <auto Member, uint64_t Least = 0>
bool number(Switches& switches, const SwitchInfo& /*info*/, std::string_view text) {
  const auto value = parse_number(text);
  return value && *value >= Least && store(switches.*Member, value);
}

template <auto Member>
bool duration(Switches& switches, const SwitchInfo& /*info*/, std::string_view text) {
  return store(switches.*Member, parse_duration(text));
}

template <auto Member>
bool percent(Switches& switches, const SwitchInfo& /*info*/, std::string_view text) {
  const auto value = text == "0" ? 0.0 : parse_quantity(text, "%", 100);
  if (value) switches.*Member = *value / 100;
  return value.has_value();
}

// Adds to the set, so that the switch can be repeated.
template <auto Member>
bool names(Switches& switches, const SwitchInfo& info, std::string_view text) {
  ViolationSet result = switches.*Member;
  for (const std::string_view name : split(text, ',')) {
    if (name == "none")
      result.reset();
    else if (name == "all" && position_in(info.values, name))
      result.set();
    else if (const auto violation = violation_named(name))
      result.set(static_cast<size_t>(*violation));
    else
      return false;
  }
  switches.*Member = result;
  return true;
}

using S = Switches;
constexpr std::string_view flag = "off|on";
constexpr std::string_view lag = "DURATION";
constexpr std::string_view lags = "0|0|100us|1ms";
constexpr bool at_start = true;

constexpr auto all_switches = std::to_array<SwitchInfo>({
    {"board", "t310|t320", "t310", "", "one port or two", choice<&S::board>, at_start},
    {"interrupts", "msix|msi|intx", "msix", "", "the best interrupt mode offered",
     choice<&S::interrupts>, at_start},
    {"pmrx_size", "16|32|64|128|256|512", "256", "",
     "MiB of receive memory; TPT, RQT and PBL get an eighth each", listed_number<&S::pmrx_size>,
     at_start},
    {"bar2_size", "1|8|32|256", "8", "", "MiB of user doorbell space", listed_number<&S::bar2_size>,
     at_start},
    {"max_tids", "NUMBER", "0", "", "connections before the TCAM is full; 0 for all it holds",
     number<&S::max_tids>},
    {"seed", "NUMBER", "1", "", "seed of the bad wire and of every other random choice",
     number<&S::seed>, at_start},
    {"quirks", "SEED", "0", "",
     "draw each open point and lag that is not set explicitly; 0 for none", number<&S::quirks>},
    {"expect", "NAME,...|none", "none", "", "add to the violations that must occur",
     names<&S::expect>},
    {"allow", "NAME,...|all|none", "none", "", "add to the violations that may occur",
     names<&S::allow>},
    {"strict_binding", flag, "off", "",
     "a QP's id, RQT and ring stay in use until its connection's last message",
     choice<&S::strict_binding>},
    {"hold_new_tid", flag, "off", "",
     "hold a new TID's messages until the host has used it, as the historical driver needs",
     choice<&S::hold_new_tid>},

    {"loss", "PERCENT", "0", "", "frames dropped", percent<&S::loss>},
    {"reorder", "PERCENT", "0", "", "frames held back for up to 500 us", percent<&S::reorder>},
    {"duplicate", "PERCENT", "0", "", "frames delivered twice", percent<&S::duplicate>},
    {"corrupt", "PERCENT", "0", "", "IPv4 frames with one bit flipped", percent<&S::corrupt>},
    {"delay", lag, "0", "", "time every frame spends on the wire", duration<&S::delay>},
    {"impair", "tx|rx|both", "tx", "", "the direction that the five switches above act on",
     choice<&S::impair>},
    {"tcp_speedup", "FACTOR", "1", "", "divides every TCP time-out", number<&S::tcp_speedup, 1>},
    {"doorbell_loss", "PERCENT", "0", "", "egress doorbells dropped, each with its interrupt",
     percent<&S::doorbell_loss>},

    {"cqe_delay", lag, "0", lags, "from a CQ's index moving to the entry reaching memory",
     duration<&S::cqe_delay>},
    {"cqe_jitter", lag, "100us", "100us|2ms", "further delay of one CQE in 64",
     duration<&S::cqe_jitter>},
    {"ring_delay", lag, "0", lags, "from a QP's doorbell to the fetch", duration<&S::ring_delay>},
    {"control_qp_delay", lag, "0", lags, "from the control QP's doorbell to the fetch",
     duration<&S::control_qp_delay>},
    {"control_queue_delay", lag, "0", lags, "from a control queue's doorbell to the fetch",
     duration<&S::control_queue_delay>},
    {"offload_delay", lag, "0", lags, "from an offload queue's doorbell to the fetch",
     duration<&S::offload_delay>},
    {"read_delay", lag, "0", lags, "from an incoming read request to its response",
     duration<&S::read_delay>},
    {"abort_gap", lag, "0", "0|1ms|10ms", "between the two copies of an abort message",
     duration<&S::abort_gap>},

    {"junk", flag, "on", "", "fill fields of no known meaning with random bits", choice<&S::junk>},
    {"control_first", flag, "on", flag,
     "drain the control queues before each offload queue request", choice<&S::control_first>},
    {"buffered_messages", flag, "off", flag,
     "deliver short connection messages in free-list buffers", choice<&S::buffered_messages>},
    {"tcp_timestamps", flag, "on", flag, "offer and accept TCP timestamps",
     choice<&S::tcp_timestamps>},
    {"tcp_sack", flag, "on", flag, "offer and accept selective acknowledgements",
     choice<&S::tcp_sack>},
    {"tcp_window_scaling", flag, "on", flag, "offer and accept window scaling",
     choice<&S::tcp_window_scaling>},
    {"tid_order", "oldest|newest|random", "oldest", "oldest|newest|random",
     "which free TID is taken next", choice<&S::tid_order>},
    {"hold_tuple", flag, "off", flag, "a four-tuple stays taken until its TID is released",
     choice<&S::hold_tuple>},
    {"duplicate_listeners", flag, "off", flag,
     "accept a second listener on an address; the first gets the SYNs",
     choice<&S::duplicate_listeners>},
    {"reset_refused_syn", flag, "off", flag, "answer a SYN that the host refuses with a RST",
     choice<&S::reset_refused_syn>},
    {"reset_on_timeout", flag, "off", flag, "send a RST when a timer ends a connection",
     choice<&S::reset_on_timeout>},
    {"repeat_advice", flag, "on", flag, "report failing retransmissions at every retry, not once",
     choice<&S::repeat_advice>},
    {"rx_data_split", "BYTES", "0", "0|0|1|19",
     "cut streaming data into messages of this size; 0 for one per segment",
     number<&S::rx_data_split>},
    {"tx_ack", "dma|ack", "dma", "dma|ack",
     "TX_DMA_ACK follows the fetch, or the peer's acknowledgement", choice<&S::tx_ack>},
    {"zero_credit_acks", flag, "off", flag, "precede each TX_DMA_ACK with one of 0 credits",
     choice<&S::zero_credit_acks>},
    {"abort_status_differs", flag, "off", flag,
     "the first of two abort notifications has a general status", choice<&S::abort_status_differs>},
    {"close_status", "at_fin|late|never", "at_fin", "at_fin|late|never",
     "RDMA_EC_STATUS comes with the FIN, just before the last message, or not at all",
     choice<&S::close_status>},
    {"close_drains", flag, "on", flag, "a close first transmits the work already posted",
     choice<&S::close_drains>},
    {"terminate_message", "before|after|never", "before", "before|after|never",
     "where RDMA_TERMINATE comes, relative to its event", choice<&S::terminate_message>},
    {"send_completion", "dma|ack", "dma", "dma|ack",
     "sends and writes complete on the fetch, or on the peer's acknowledgement",
     choice<&S::send_completion>},
    {"error_cqes", flag, "off", flag,
     "errors and Terminates also go into the CQ ring, and disarm it", choice<&S::error_cqes>},
    {"narrowing_arm", flag, "off", flag, "arming for solicited events replaces an arming for any",
     choice<&S::narrowing_arm>},
    {"receives_overtake", flag, "off", flag,
     "receives are fetched past a send-side request that has to wait",
     choice<&S::receives_overtake>},
    {"early_receive_errors", flag, "off", flag,
     "a receive with a bad key fails when fetched, not when used",
     choice<&S::early_receive_errors>},
    {"rtr_needs_read", flag, "off", flag,
     "only a read request ends a responder's ready-to-receive hold", choice<&S::rtr_needs_read>},
    {"partial_transfers", flag, "off", flag,
     "data ahead of a bad local segment is transmitted before the error",
     choice<&S::partial_transfers>},
    {"bounds_first", flag, "off", flag, "check a region's bounds before its PD and permissions",
     choice<&S::bounds_first>},
    {"zero_length_checks", flag, "off", "", "check the STag of a write or segment of length 0",
     choice<&S::zero_length_checks>},
    {"overlong_is_pdu_error", flag, "off", "",
     "a message longer than its receive gives status 0x12, not 0x06",
     choice<&S::overlong_is_pdu_error>},
    {"reregister_valid", flag, "off", "",
     "a fast-register request may replace a valid registration", choice<&S::reregister_valid>},
    {"reinvalidate_fails", flag, "off", "", "a local invalidation of an invalid STag fails",
     choice<&S::reinvalidate_fails>},
});

bool lists_violations(std::string_view values) { return values.starts_with("NAME"); }

std::string_view hint_for(std::string_view values) {
  if (values == lag) return "a duration of up to 60s, such as 200us or 2ms";
  if (values == "PERCENT") return "a percentage such as 0.5%";
  if (values == "FACTOR") return "a whole number of at least 1";
  if (lists_violations(values)) return "names from --list violations";
  return values.find('|') != std::string_view::npos ? values : "a whole number";
}

}  // namespace

std::span<const SwitchInfo> switch_table() { return all_switches; }

std::optional<uint64_t> parse_number(std::string_view text) { return parse_all<uint64_t>(text); }

Switches::Switches() : values_(all_switches.size()), chosen_(all_switches.size()) {
  for (size_t index = 0; index < all_switches.size(); ++index)
    assign(index, all_switches.at(index).initial);
}

void Switches::set(std::string_view assignment, bool card_exists) {
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw std::invalid_argument(fmt::format("'{}' is not of the form KEY=VALUE", assignment));
  const std::string_view name = assignment.substr(0, equals);
  size_t index = 0;
  while (index < all_switches.size() && all_switches.at(index).name != name) ++index;
  if (index == all_switches.size())
    throw std::invalid_argument(
        fmt::format("unknown switch '{}'; t3emu --list switches names them", name));
  if (card_exists && all_switches.at(index).fixed)
    throw std::invalid_argument(
        fmt::format("switch '{}' can be set only on the command line", name));
  assign(index, assignment.substr(equals + 1));
  chosen_[index] = true;
  if (name == "quirks") draw_quirks();
}

void Switches::restore(const Switches& earlier) {
  for (size_t index = 0; index < all_switches.size(); ++index) {
    if (lists_violations(all_switches.at(index).values)) continue;
    assign(index, earlier.values_[index]);
    chosen_[index] = earlier.chosen_[index];
  }
}

std::string Switches::describe() const {
  std::string text;
  for (size_t index = 0; index < all_switches.size(); ++index) {
    if (values_[index] != all_switches.at(index).initial)
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", all_switches.at(index).name,
                          values_[index]);
  }
  return text;
}

void Switches::assign(size_t index, std::string_view value) {
  const SwitchInfo& info = all_switches.at(index);
  if (!info.parse(*this, info, value))
    throw std::invalid_argument(
        fmt::format("switch '{}' takes {}, not '{}'", info.name, hint_for(info.values), value));
  std::string& shown = values_[index];
  const bool adds = lists_violations(info.values) && !shown.empty() && shown != info.initial;
  shown = adds ? fmt::format("{},{}", shown, value) : value;
}

void Switches::draw_quirks() {
  for (size_t index = 0; index < all_switches.size(); ++index) {
    const SwitchInfo& info = all_switches.at(index);
    if (chosen_[index] || info.draws.empty()) continue;
    // Seeded by name, so that a new switch does not change what an old seed means.
    Random random(quirks);
    for (const char letter : info.name)
      random = Random(random.next() + static_cast<uint8_t>(letter));
    const auto choices = split(info.draws, '|');
    assign(index, quirks == 0 ? info.initial : choices[random.below(choices.size())]);
  }
}

}  // namespace t3emu
