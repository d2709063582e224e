// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Command lines for fio that write checksummed blocks and read them back.
#pragma once

#include <cstdint>
#include <string>

#include "storage.h"

namespace t3lab {

struct FioRun {
  std::string command;
  uint64_t bytes = 0;  // written, and read again
};

// Requests from 512 bytes to 4 MiB, all at once: direct and buffered, aligned and not.
FioRun fio_every_size(const RemoteStorage& storage, uint64_t least_alignment = 1);

// Requests of 2, 17 and 65 pages at once, so that an STag serves short and long lists in turn.
FioRun fio_short_and_long(const RemoteStorage& storage);

// One job of `requests` direct requests, with further options for fio.
FioRun fio_one_size(const RemoteStorage& storage, uint64_t size, uint64_t requests,
                    const std::string& options = "");

// Passes of kFioPass bytes, until a signal or the first error.
inline constexpr uint64_t kFioPass = 2 * kMiB;
std::string fio_endless(const RemoteStorage& storage);

}  // namespace t3lab
