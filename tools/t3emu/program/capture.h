// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "base/bytes.h"

#include <string>
#include <vector>

struct pcap_dumper;

namespace t3emu {

// A pcap file of Ethernet frames. Every method throws std::runtime_error if the file cannot be
// written.
class Capture {
 public:
  explicit Capture(const std::string& path);

  void record(Bytes head, Bytes tail);
  void flush();

 private:
  std::string path_;
  std::unique_ptr<pcap_dumper, void (*)(pcap_dumper*)> dumper_;
  std::vector<uint8_t> frame_;
};

}  // namespace t3emu
