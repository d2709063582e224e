// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "card.h"
#include "program/socket.h"

#include <sys/types.h>

namespace t3emu {

// The server side of one vfio-user connection, apart from its socket.
class VfioUser : Pinned {
 public:
  static constexpr size_t header_size = 16;

  explicit VfioUser(Card& card) : card_(card) {}

  // The size of the message that `header` begins; nothing if no client could mean it.
  static std::optional<size_t> message_size(Bytes header);
  // Returns the reply, which is empty if none is wanted and valid until the next call.
  Bytes handle(Bytes message, std::vector<File> files);

  void send_interrupt(unsigned vector);
  void set_interrupt_line(bool high);

 private:
  struct GuestFile;

  // Each returns 0 or an errno, and appends its reply's body.
  int dispatch(uint16_t command, Bytes body, std::vector<File>& files);
  int negotiate(Bytes body);
  int map_dma(Bytes body, std::vector<File>& files);
  int unmap_dma(Bytes body);
  int describe_device();
  int describe_region(Bytes body);
  int describe_interrupts(Bytes body);
  int set_interrupts(Bytes body, std::vector<File>& files);
  int access_region(Bytes body, bool writing);

  MutableBytes extend_reply(size_t size);
  std::shared_ptr<GuestFile> map_file(const File& file, bool writable);
  [[nodiscard]] unsigned vectors_of(uint32_t index) const;
  void select_mode(InterruptMode mode);
  void signal_line();

  Card& card_;
  std::vector<uint8_t> reply_;
  std::map<std::pair<dev_t, ino_t>, std::weak_ptr<GuestFile>> guest_files_;
  InterruptMode mode_ = InterruptMode::intx;
  std::array<File, PciConfig::vectors> events_;
  std::bitset<PciConfig::vectors> missed_;  // raised before their descriptor came
  bool line_high_ = false;
  bool line_masked_ = false;
};

}  // namespace t3emu
