// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A card under a host made of a few rings: as much of cxgb3 as it takes to drive the card with no
// guest. It spells out every offset itself, so that it checks the card's headers too.
#pragma once

#include "card.h"

#include <deque>
#include <initializer_list>

namespace t3emu::testbed {

using Data = std::vector<uint8_t>;

// Hexadecimal digits; white space is ignored.
Data hex(std::string_view text);
Data words(std::initializer_list<uint32_t> values);
Data join(std::initializer_list<Bytes> parts);
Data pattern(size_t size, uint64_t seed = 1);

// A ring of 128-byte slots that the host fills.
struct Ring {
  uint32_t id = 0;
  uint64_t address = 0;
  uint32_t slots = 0;
  uint32_t produced = 0;
};

// A CPL message or a notification (opcode 0x80, with the CQE as its body).
struct Message {
  [[nodiscard]] uint8_t opcode() const { return header.at(0); }
  [[nodiscard]] uint32_t id() const { return bits(be32(body, 0), 23, 0); }

  Data header;
  Data body;
  bool buffered = false;
  Nanoseconds time = 0;
};

class Host final : public Platform {
 public:
  static constexpr uint64_t ram_base = 0x100000000;
  static constexpr uint64_t ram_size = 0x110000000;
  static constexpr uint32_t first_stid = 15744;

  // The address is 192.0.2.NUMBER.
  Host(uint8_t number, const std::vector<std::string>& settings);
  ~Host() override;

  MutableBytes ram(uint64_t address, size_t size);
  Data copy_of(uint64_t address, size_t size);
  // Zeroed and aligned to 4 KiB.
  uint64_t allocate(size_t size);
  uint32_t read(uint32_t offset);
  void write(uint32_t offset, uint32_t value);
  void write_context(uint32_t command, const std::array<uint32_t, 4>& data);
  void bring_up();
  void set_next_hop(uint32_t index, const MacAddress& address, uint32_t port = 0,
                    uint32_t vlan = 0xfff);

  // Writes a slot whose header lacks only the generation. Rings no doorbell.
  void fill(Ring& ring, Bytes slot);
  void doorbell(const Ring& ring) { write(0x004, 0x80000000 | ring.id); }
  // As cxgb3 sends a message: it completes the header and rings.
  void send(Ring& ring, Data request);
  void send_cpl(uint8_t opcode, uint32_t id, Bytes rest);
  // Takes what is in the response queue, and returns credits and buffers.
  void poll();

  // The oldest message, which must have this opcode.
  Message take(uint8_t opcode);
  // Of all waiting messages, which are discarded.
  Data take_opcodes();
  // The names of the violations so far.
  [[nodiscard]] std::string violations() const;

  void send_interrupt(unsigned vector) override { interrupts.push_back(vector); }
  void set_interrupt_line(bool high) override { line = high; }
  void send_frame(unsigned port, Bytes head, Bytes tail) override {
    sent.emplace_back(port, join({head, tail}));
  }
  bool wire_has_room(unsigned /*port*/) override { return sent.size() < wire_capacity; }
  void log(std::string_view text) override { logged.emplace_back(text); }

  std::vector<unsigned> interrupts;
  bool line = false;
  std::deque<std::pair<unsigned, Data>> sent;
  size_t wire_capacity = 64;
  std::vector<std::string> logged;
  std::deque<Message> messages;
  std::deque<Data> packets;                 // Ethernet frames, each behind its 10-byte prefix
  std::array<unsigned, 3> tx_credits = {};  // offload, control, Ethernet
  bool polling = true;
  Nanoseconds now = 0;

  uint32_t ip;
  MacAddress mac;
  Card card;
  Ring offload;
  Ring ethernet;
  Ring control;
  uint32_t responses_seen = 0;

 private:
  struct FreeList {
    uint64_t ring = 0;
    uint64_t buffers = 0;
    uint32_t buffer_size = 0;
    uint32_t filled = 0;
    uint32_t taken = 0;
  };

  void set_up_queues();
  void set_up_port(uint32_t port);
  void refill(FreeList& list);
  void take_response(Bytes entry);

  MutableBytes ram_;
  uint64_t allocated_ = ram_base;
  uint64_t response_ring_ = 0;
  std::array<FreeList, 2> free_lists_;
  Data partial_;
};

}  // namespace t3emu::testbed
