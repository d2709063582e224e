// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "card.h"
#include "program/capture.h"
#include "program/vfio_user.h"
#include "program/wire.h"

#include <poll.h>

#include <list>

namespace t3emu {

struct Setup {
  Switches switches;
  MacAddress mac{};
  std::string vfio_socket;
  std::string control_socket;  // this and the next may be empty
  std::string pcap;
  std::vector<WireAddress> wires;
};

// A card with its sockets and the real clock. It sleeps whenever it has nothing to do.
class Emulator final : public Platform {
 public:
  explicit Emulator(const Setup& setup);
  ~Emulator() override;

  // Returns on SIGTERM, SIGINT or SIGHUP.
  void run();
  [[nodiscard]] const Card& card() const { return *card_; }

  void send_interrupt(unsigned vector) override;
  void set_interrupt_line(bool high) override;
  void send_frame(unsigned port, Bytes head, Bytes tail) override;
  bool wire_has_room(unsigned port) override;
  void log(std::string_view line) override;

 private:
  struct Hypervisor {
    Hypervisor(Stream accepted, Card& card) : stream(std::move(accepted)), protocol(card) {}
    Stream stream;
    VfioUser protocol;
  };

  void wait();
  [[nodiscard]] bool ready(int descriptor) const;
  void serve_hypervisor();
  bool serve_messages(Hypervisor& hypervisor);
  void serve_wires();
  void serve_controllers();
  bool serve_commands(Stream& controller);
  void flush();

  File signals_;
  Listener vfio_listener_;
  std::optional<Listener> control_listener_;
  std::optional<Capture> capture_;
  std::deque<Wire> wires_;
  std::optional<Hypervisor> hypervisor_;
  std::list<Stream> controllers_;
  std::vector<pollfd> watched_;
  Nanoseconds now_ = 0;
  Nanoseconds next_connect_ = 0;
  std::bitset<2> card_waits_for_wire_;
  std::unique_ptr<Card> card_;
};

}  // namespace t3emu
