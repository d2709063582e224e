// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "adapter/descriptor.h"
#include "adapter/macs.h"
#include "adapter/response_queue.h"

namespace t3emu {

// The host's own frames: checksum, segmentation and VLAN offload on the way out, delivery on the
// way in.
class Ethernet {
 public:
  Ethernet(Environment& env, const Registers& registers, Macs& macs, ResponseQueues& responses)
      : env_(env), registers_(registers), macs_(macs), responses_(responses) {}

  void transmit(const WorkRequest& request);
  void deliver(unsigned port, Bytes frame, bool checksum_good);
  void write_rss_map(uint32_t value);
  [[nodiscard]] uint32_t congestion_drops(unsigned port) const {
    return congestion_drops_.at(port);
  }

 private:
  bool transmit_plain(uint32_t control);
  bool transmit_segments(uint32_t control, uint32_t geometry);
  void send(uint32_t control, Bytes head, Bytes tail);

  Environment& env_;
  const Registers& registers_;
  Macs& macs_;
  ResponseQueues& responses_;
  std::array<unsigned, most_ports> receive_queue_{};
  std::array<uint32_t, most_ports> congestion_drops_{};
  std::vector<uint8_t> frame_;
  std::vector<uint8_t> scratch_;
};

}  // namespace t3emu
