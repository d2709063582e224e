// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <string>
#include <vector>

#include "lab/config.h"
#include "lab/process.h"

namespace t3lab {

// What one guest is connected to.
struct Wiring {
  int host = 0;
  int agent_fd = -1;
  int monitor_fd = -1;
  std::string console_log;
  std::vector<std::string> vfio_sockets = {};  // one for each card
  std::vector<std::string> wire_sockets = {};  // one for each virtio-net interface
  bool listens = false;                        // on the wire sockets
};

inline std::string host_name(int host) { return host == 0 ? "a" : "b"; }

// Holds the kernel and the initramfs.
std::string boot_directory(const Config& config);

Arguments qemu_command(const Config& config, const Wiring& wiring);

// JSON, for -device and for device_add.
std::string card_device(int card, const std::string& vfio_socket);

}  // namespace t3lab
