// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lab/config.h"
#include "lab/directories.h"
#include "lab/host.h"

namespace t3lab {

// Two guests and their emulators. Single-threaded: any wait serves both hosts.
class Lab {
 public:
  // Throws BadConfig. Starts nothing.
  explicit Lab(Config config);
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;

  // Returns once the links are up and the RDMA devices exist.
  void boot();

  Host& a() { return a_; }
  Host& b() { return b_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const std::string& log_directory() const { return logs_; }

  // Serves the hosts until `done`, which is also asked when `input` is readable. False at the
  // deadline. Throws if a guest or an emulator ends.
  bool serve_until(const std::function<bool()>& done, const Deadline& deadline, int input = -1);

  // This long from now, or longer on the debug kernel, which is many times slower.
  [[nodiscard]] Deadline deadline(Seconds timeout) const;

  // The first kernel warning, violation or death so far. Its first line names the cause.
  std::optional<std::string> fault();

  // After this, captures are complete and fault() covers expected violations that never came.
  void shut_down();

 private:
  friend class Host;

  [[nodiscard]] const std::string& socket_directory() const { return sockets_.path(); }
  [[nodiscard]] std::string wire_socket(int link) const;
  void throw_if_broken();

  Config config_;
  std::string logs_;
  TemporaryDirectory sockets_;
  Host a_;
  Host b_;
};

}  // namespace t3lab
