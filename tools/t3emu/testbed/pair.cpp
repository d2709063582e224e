// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "testbed/pair.h"

#include <stdexcept>

namespace t3emu::testbed {

void End::tx_data(Bytes payload, bool wants_ack) {
  constexpr size_t longest_immediate = 96;
  const auto length = static_cast<uint32_t>(payload.size());
  const uint32_t first = std::exchange(has_sent, true) ? 0 : 1U << 18;
  Data request = words(
      {0x0d000000 | bit_if(wants_ack, 21), tid << 8, length, first, next_sent, 1U << 16 | channel});
  next_sent += length;
  if (length <= longest_immediate) {
    host->send(host->offload, join({request, payload}));
    return;
  }
  const uint64_t buffer = host->allocate(length);
  put_bytes(host->ram(buffer, length), 0, payload);
  put_be32(request, 0, be32(request, 0) | 1U << 20 | 3U << 8);
  host->send(host->offload,
             join({request, words({length, 0, bits(buffer, 63, 32), bits(buffer, 31, 0)})}));
}

Data End::take_data() {
  Data data;
  while (!host->messages.empty() && host->messages.front().opcode() == rx_data) {
    const Message message = host->take(rx_data);
    if (message.id() != tid || be32(message.body, 8) != next_received)
      throw std::runtime_error("RX_DATA has the wrong TID or sequence number");
    const Bytes payload = Bytes(message.body).subspan(16, be16(message.body, 6));
    data.insert(data.end(), payload.begin(), payload.end());
    next_received += be16(message.body, 6);
  }
  return data;
}

Pair::Pair(const std::vector<std::string>& for_a, const std::vector<std::string>& for_b)
    : a(1, for_a), b(2, for_b) {
  a.set_next_hop(1, b.mac);
  b.set_next_hop(1, a.mac);
  settle();
  a.messages.clear();
  b.messages.clear();
}

void Pair::run(Nanoseconds duration) {
  for (const Nanoseconds end = now + duration;;) {
    while (turn()) {
    }
    if (now == end) return;
    now =
        std::min({end, a.card.next_deadline().value_or(end), b.card.next_deadline().value_or(end)});
  }
}

void Pair::run_until(const std::function<bool()>& done, Nanoseconds limit) {
  const Nanoseconds end = now + limit;
  for (run(0); !done(); run(std::min({end, a.card.next_deadline().value_or(end),
                                      b.card.next_deadline().value_or(end)}) -
                            now)) {
    if (now >= end) throw std::runtime_error("the condition did not come true in time");
  }
}

bool Pair::turn() {
  for (Host* host : {&a, &b}) {
    host->now = now;
    host->card.set_time(now);
  }
  for (Host* host : {&a, &b}) {
    host->card.run();
    if (host->polling) host->poll();
  }
  const bool forth = carry(a, b);
  const bool back = carry(b, a);
  return forth || back || a.card.next_deadline() == now || b.card.next_deadline() == now;
}

bool Pair::carry(Host& sender, Host& receiver) {
  if (sender.sent.empty()) return false;
  for (auto& [port, frame] : std::exchange(sender.sent, {})) {
    if (!tap || tap(sender, frame)) receiver.card.receive(port, frame);
  }
  sender.card.wire_drained();
  return true;
}

void Pair::listen(uint32_t stid, uint32_t address) {
  b.send_cpl(
      0x01, stid,
      words({uint32_t{server_port} << 16, address, 0, 0x00010001, 0x00100000, 0, 0x00080000}));
  listening_ = true;
}

void Pair::connect(uint16_t local_port) {
  a.send_cpl(0x03, atid,
             words({uint32_t{local_port} << 16 | server_port, a.ip, b.ip, options.high, options.low,
                    0, options.third}));
}

void Pair::accept(uint32_t tid) {
  b.send_cpl(0x02, tid, words({options.third, options.third, a.ip, options.high, options.low}));
}

End Pair::end_from(Host& host, const Message& establish) const {
  const std::map<uint32_t, uint32_t> mtus{{2, 256}, {8, 1500}, {14, 9000}};
  const uint32_t agreed = be16(establish.body, 22);
  return {.host = &host,
          .tid = establish.id(),
          .next_sent = be32(establish.body, 24),
          .next_received = be32(establish.body, 28),
          .segment_size = mtus.at(agreed >> 12) - (bit(agreed, 7) ? 52 : 40),
          .channel = bits(options.high, 15, 15)};
}

std::pair<End, End> Pair::establish() {
  const auto wait_for = [this](Host& host, uint8_t opcode) {
    run_until([&] { return !host.messages.empty(); });
    return host.take(opcode);
  };
  if (!listening_) {
    listen();
    wait_for(b, pass_open_rpl);
  }
  connect(next_port_++);
  accept(wait_for(b, pass_accept_req).id());
  const End active = end_from(a, wait_for(a, act_establish));
  return {active, end_from(b, wait_for(b, pass_establish))};
}

}  // namespace t3emu::testbed
