// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support.h"

#include "lab/error.h"
#include "lab/text.h"

namespace t3lab {

std::string recipe(const std::string& title) {
  const std::string page = read_file("/src/Documentation/workloads.md");
  const size_t start = page.find("# " + title + "\n", page.find("```sh\n# " + title + "\n"));
  if (start == std::string::npos) throw Error("workloads.md has no recipe named " + title);
  return "\n" + page.substr(start, page.find("```", start) - start);
}

Job start_port_mapper(Host& host) {
  Job daemon = host.start(R"(
    export NOTIFY_SOCKET=/run/iwpmd-ready.$$
    socat -u UNIX-RECV:$NOTIFY_SOCKET - &
    until [ -S $NOTIFY_SOCKET ]; do sleep 0.02; done
    exec iwpmd --systemd)");
  daemon.wait_for_output("READY=1");
  return daemon;
}

Meter::Meter(Host& host, std::string counter)
    : card_(host.card()), counter_(std::move(counter)), start_(card_.counter(counter_)) {}

uint64_t Meter::read() const { return card_.counter(counter_) - start_; }

}  // namespace t3lab
