// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support.h"

#include "lab/error.h"
#include "lab/text.h"

namespace t3lab {
namespace {

// ib_core keeps the CQs of its pool until the device goes.
constexpr const char* kResources = "grep -v '^cqs ' /sys/kernel/debug/iw_cxgb3/*/resources";

}  // namespace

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

ResourceBaseline::ResourceBaseline(Host& host) : host_(host) {
  if (host.device() == Device::t3) before_ = host.check(kResources);
}

// Less than before is fine: an earlier test's connections may still have been closing.
void ResourceBaseline::wait_for_return() const {
  if (host_.device() != Device::t3) return;
  const std::string nothing_more = std::string("{ echo '") + before_ + "'; " + kResources +
                                   "; } | awk '($1 in was) && $2 > was[$1] { exit 1 } "
                                   "NF { was[$1] = $2 }'";
  try {
    host_.wait_until(nothing_more);
  } catch (const Timeout&) {
    throw Error("host " + host_.name() + " had\n" + before_ + "and is left with\n" +
                host_.check(kResources));
  }
}

}  // namespace t3lab
