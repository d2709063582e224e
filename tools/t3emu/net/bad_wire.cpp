// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "net/bad_wire.h"

#include "net/packet.h"

namespace t3emu {
namespace {

bool checksums_hold(Bytes frame, const IpLayout& ip) {
  if (ip.end < ip.payload || ip.end > frame.size()) return false;
  const Bytes header = frame.subspan(ip.header, ip.payload - ip.header);
  const Bytes payload = frame.subspan(ip.payload, ip.end - ip.payload);
  Checksum sum;
  if (ip.protocol == protocol_tcp || ip.protocol == protocol_udp)
    sum.add_pseudo_header(header, payload.size());
  return Checksum().add(header).value() == 0 && sum.add(payload).value() == 0;
}

}  // namespace

BadWire::BadWire(Environment& env, Direction direction, Deliver deliver)
    : env_(env),
      direction_(direction),
      deliver_(std::move(deliver)),
      random_(env.random.next()),
      timer_(env.timers, [this] { deliver_due(); }) {}

void BadWire::carry(unsigned port, Bytes head, Bytes tail) {
  constexpr Nanoseconds longest_hold = 500 * microsecond;
  constexpr size_t most_in_flight = 65536;

  if (!impaired()) {
    deliver_(port, head, tail);
    return;
  }
  const Switches& switches = env_.switches;
  if (random_.chance(switches.loss)) {
    ++env_.counters.wire_lost;
    return;
  }
  if (in_flight_.size() >= most_in_flight) {
    ++env_.counters.wire_overruns;
    return;
  }
  Frame frame{.port = port, .bytes = {head.begin(), head.end()}};
  frame.bytes.insert(frame.bytes.end(), tail.begin(), tail.end());
  if (random_.chance(switches.corrupt)) damage(frame.bytes);

  Nanoseconds due = env_.timers.now() + switches.delay;
  env_.counters.wire_delayed += switches.delay > 0 ? 1 : 0;
  if (random_.chance(switches.duplicate)) {
    ++env_.counters.wire_duplicated;
    in_flight_.emplace(due, frame);
  }
  if (random_.chance(switches.reorder)) {
    ++env_.counters.wire_reordered;
    due += 1 + static_cast<Nanoseconds>(random_.below(longest_hold));
  }
  in_flight_.emplace(due, std::move(frame));
  timer_.restart(in_flight_.begin()->first - env_.timers.now());
}

bool BadWire::impaired() const {
  const Switches& switches = env_.switches;
  return (switches.impair == direction_ || switches.impair == Direction::both) &&
         (switches.loss > 0 || switches.reorder > 0 || switches.duplicate > 0 ||
          switches.corrupt > 0 || switches.delay > 0);
}

// Frames carry no FCS here, so the damage must be such that a checksum catches it. A second flipped
// bit could cancel the first, so a frame that is already damaged is left alone.
void BadWire::damage(MutableBytes frame) {
  const auto ip = locate_ip(frame);
  if (!ip || !checksums_hold(frame, *ip)) return;
  ++env_.counters.wire_corrupted;
  const size_t at = ip->header + random_.below(ip->end - ip->header);
  frame[at] ^= static_cast<uint8_t>(1U << random_.below(8));
}

void BadWire::deliver_due() {
  while (!in_flight_.empty() && in_flight_.begin()->first <= env_.timers.now()) {
    const Frame frame = std::move(in_flight_.begin()->second);
    in_flight_.erase(in_flight_.begin());
    deliver_(frame.port, frame.bytes, {});
  }
  if (!in_flight_.empty()) timer_.restart(in_flight_.begin()->first - env_.timers.now());
}

}  // namespace t3emu
