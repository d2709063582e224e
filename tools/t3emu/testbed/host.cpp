// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "testbed/host.h"

#include <sys/mman.h>

#include <stdexcept>

namespace t3emu::testbed {
namespace {

constexpr uint32_t response_entries = 256;
constexpr uint32_t free_list_entries = 96;

Switches switches_from(const std::vector<std::string>& settings) {
  Switches switches;
  for (const std::string& setting : settings) switches.set(setting);
  return switches;
}

uint32_t low_page(uint64_t address) { return static_cast<uint32_t>(address >> 12); }

}  // namespace

Data hex(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  Data bytes;
  size_t count = 0;
  for (const char letter : text) {
    const size_t digit = digits.find(letter);
    if (digit == std::string_view::npos) continue;
    if (count++ % 2 == 0)
      bytes.push_back(static_cast<uint8_t>(digit << 4));
    else
      bytes.back() |= static_cast<uint8_t>(digit);
  }
  return bytes;
}

Data words(std::initializer_list<uint32_t> values) {
  Data bytes(4 * values.size());
  size_t at = 0;
  for (const uint32_t value : values) put_be32(bytes, std::exchange(at, at + 4), value);
  return bytes;
}

Data join(std::initializer_list<Bytes> parts) {
  Data bytes;
  for (const Bytes part : parts) bytes.insert(bytes.end(), part.begin(), part.end());
  return bytes;
}

Data pattern(size_t size, uint64_t seed) {
  Random random(seed);
  Data bytes(size + 8);
  for (size_t at = 0; at < size; at += 8) put_le64(bytes, at, random.next());
  bytes.resize(size);
  return bytes;
}

Host::Host(uint8_t number, const std::vector<std::string>& settings)
    : ip(0xc0000200U + number),
      mac{2, 0, 0, 0, number, 0},
      card(*this, switches_from(settings), mac) {
  void* start = ::mmap(nullptr, ram_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  ram_ = MutableBytes(static_cast<uint8_t*>(start), ram_size);
  card.memory().map(ram_base, ram_, true, true);
  bring_up();
}

Host::~Host() { ::munmap(ram_.data(), ram_.size()); }

MutableBytes Host::ram(uint64_t address, size_t size) {
  return ram_.subspan(address - ram_base, size);
}

Data Host::copy_of(uint64_t address, size_t size) { return join({ram(address, size)}); }

uint64_t Host::allocate(size_t size) {
  return std::exchange(allocated_, allocated_ + ((size + 0xfff) & ~size_t{0xfff}));
}

uint32_t Host::read(uint32_t offset) {
  std::array<uint8_t, 4> bytes{};
  card.read(Space::registers, offset, bytes);
  return le32(bytes, 0);
}

void Host::write(uint32_t offset, uint32_t value) {
  std::array<uint8_t, 4> bytes{};
  put_le32(bytes, 0, value);
  card.write(Space::registers, offset, bytes);
}

void Host::write_context(uint32_t command, const std::array<uint32_t, 4>& data) {
  for (uint32_t word = 0; word < 4; ++word) {
    write(0x010 + (4 * word), data.at(word));
    write(0x020 + (4 * word), 0xffffffff);
  }
  write(0x00c, command);
}

void Host::bring_up() {
  constexpr std::array<uint32_t, 16> mtus{88,   88,   256,  512,  576,  1024, 1280, 1492,
                                          1500, 2002, 2048, 4096, 4352, 8192, 9000, 9600};
  card.write(Space::configuration, 4, hex("0600"));
  card.set_interrupt_mode(card.switches().interrupts);
  write(0x714, first_stid);
  write(0x710, first_stid + 512);
  const auto eighth = static_cast<uint32_t>(card.switches().pmrx_size * mebibyte / 8);
  uint32_t base = 5 * eighth;
  for (const uint32_t limit : {0x58c, 0x534, 0x594}) {
    write(limit, base);
    write(limit + 4, (base += eighth) - 1);
  }
  for (uint32_t index = 0; index < mtus.size(); ++index) write(0x3e4, index << 24 | mtus.at(index));
  set_up_queues();
  write(0x000, 0x3952ca87);
  write(0x060, 0xffffccf8);
  write(0x6e0, 0x009c1fff);
  for (uint32_t port = 0; port < card.switches().ports(); ++port) set_up_port(port);
}

void Host::set_up_queues() {
  responses_seen = 0;
  response_ring_ = allocate(size_t{64} * response_entries);
  const uint32_t interrupt =
      card.switches().interrupts == InterruptMode::intx ? 0 : 1U << 26 | 1U << 20;
  write_context(0x10040000,
                {response_entries << 16, low_page(response_ring_), 1U << 28 | interrupt, 1984});
  write(0x030, response_entries - 1);
  write(0x008, 0);

  for (uint32_t id = 0; id < 2; ++id) {
    const uint32_t size = id == 0 ? 1984 : 8128;
    FreeList& list = free_lists_.at(id) = {.ring = allocate(size_t{16} * free_list_entries),
                                           .buffers = allocate(size_t{size} * free_list_entries),
                                           .buffer_size = size};
    write_context(0x10010000 | id, {low_page(list.ring), 0,
                                    size << 21 | 1U << 20 | free_list_entries << 4, size >> 11});
    refill(list);
  }

  const auto make_ring = [this](uint32_t id, uint32_t slots, uint32_t type) {
    const uint64_t address = allocate(size_t{128} * slots);
    write_context(0x10020000 | id, {16, low_page(address) << 16 | slots, low_page(address) >> 16,
                                    1U << 31 | 1U << 10 | type << 7});
    return Ring{.id = id, .address = address, .slots = slots};
  };
  offload = make_ring(0, 1000, 4);
  ethernet = make_ring(8, 10, 2);
  control = make_ring(65528, 256, 5);
}

void Host::set_up_port(uint32_t port) {
  const uint32_t block = 0x200 * port;
  MacAddress address = mac;
  address[5] = static_cast<uint8_t>(port);
  write(block + 0x81c, le32(address, 0));
  write(block + 0x820, le16(address, 4));
  write(block + 0x8a8, 9018);
  write(block + 0x800, 1);
  write(block + 0x80c, 1);
  send_cpl(0x14, port, join({words({port << 20, 0, 0}), hex("0000"), address}));
}

void Host::set_next_hop(uint32_t index, const MacAddress& address, uint32_t port, uint32_t vlan) {
  send_cpl(0x12, index, join({words({port << 23 | vlan << 11 | index}), hex("0000"), address}));
}

void Host::refill(FreeList& list) {
  for (; list.filled - list.taken < free_list_entries - 1; ++list.filled) {
    const uint64_t index = list.filled % free_list_entries;
    const uint32_t generation = list.filled / free_list_entries % 2 == 0 ? 1 : 0;
    const uint64_t buffer = list.buffers + (index * list.buffer_size);
    put_bytes(ram(list.ring + (16 * index), 16), 0,
              words({bits(buffer, 31, 0), generation << 31, generation, bits(buffer, 63, 32)}));
  }
}

void Host::fill(Ring& ring, Bytes slot) {
  const bool generation = ring.produced / ring.slots % 2 == 0;
  const MutableBytes target =
      ram(ring.address + (size_t{128} * (ring.produced++ % ring.slots)), 128);
  put_bytes(target, 0, slot);
  put_be32(target, 4, bits(be32(slot, 4), 30, 0) | bit_if(generation, 31));
  put_be64(target, 120, generation ? 1 : 0);
}

void Host::send(Ring& ring, Data request) {
  const uint32_t tid = ring.id == control.id ? 65536 << 8 : be32(request, 4);
  put_be32(request, 0, be32(request, 0) | 0x00c00000 | (request.size() % 8) << 16);
  put_be32(request, 4, tid | (request.size() + 7) / 8);
  fill(ring, request);
  doorbell(ring);
}

void Host::send_cpl(uint8_t opcode, uint32_t id, Bytes rest) {
  const Data message = join({words({uint32_t{opcode} << 24 | id}), rest});
  const std::map<uint8_t, uint32_t> offload_carriers{{0x08, 0x09}, {0x0a, 0x0b}, {0x0b, 0x0f}};
  if (offload_carriers.contains(opcode))
    send(offload, join({words({offload_carriers.at(opcode) << 24, id << 8}), message}));
  else
    send(control, join({words({0x01000000, 0}), message}));
}

void Host::poll() {
  const uint32_t before = responses_seen;
  for (;; ++responses_seen) {
    const Bytes entry =
        ram(response_ring_ + (size_t{64} * (responses_seen % response_entries)), 64);
    if (bit(entry[63], 0) != (responses_seen / response_entries % 2 == 0)) break;
    take_response(entry);
  }
  if (responses_seen == before) return;
  write(0x030, responses_seen - before);
  write(0x008, responses_seen % response_entries);
}

void Host::take_response(Bytes entry) {
  const uint32_t flags = be32(entry, 8);
  for (unsigned kind = 0; kind < tx_credits.size(); ++kind)
    tx_credits.at(kind) += bits(flags, (8 * kind) + 6, 8 * kind);
  Message message{.header = join({entry.first(8)}), .body = {}, .time = now};
  if (bit(flags, 26)) {
    message.header[0] = 0x80;
    message.body = join({entry.subspan(16, 16)});
  } else if (bit(flags, 29)) {
    message.body = join({entry.subspan(16, 47)});
  } else if (be32(entry, 12) != 0) {
    FreeList& list = free_lists_.at(bits(be32(entry, 12), 31, 31));
    const uint64_t buffer =
        list.buffers + (uint64_t{list.taken++ % free_list_entries} * list.buffer_size);
    partial_ = join({partial_, ram(buffer, bits(be32(entry, 12), 30, 0))});
    refill(list);
    if (!bit(flags, 24)) return;
    message.body = std::exchange(partial_, {});
    message.buffered = true;
  } else {
    return;
  }
  if (message.opcode() == 0x2b)
    packets.push_back(std::move(message.body));
  else
    messages.push_back(std::move(message));
}

Message Host::take(uint8_t opcode) {
  if (messages.empty() || messages.front().opcode() != opcode)
    throw std::runtime_error(fmt::format(
        "wanted message {:#x}, but the next is {:#x}; the card last said: {}", opcode,
        messages.empty() ? 0 : messages.front().opcode(), logged.empty() ? "" : logged.back()));
  Message message = std::move(messages.front());
  messages.pop_front();
  return message;
}

Data Host::take_opcodes() {
  Data opcodes;
  for (; !messages.empty(); messages.pop_front()) opcodes.push_back(messages.front().opcode());
  return opcodes;
}

std::string Host::violations() const {
  std::string names;
  for (const ViolationInfo& info : violation_table()) {
    if (card.violations().count(info.violation) > 0)
      names += fmt::format("{}{}", names.empty() ? "" : " ", info.name);
  }
  return names;
}

}  // namespace t3emu::testbed
