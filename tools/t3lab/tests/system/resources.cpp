// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "resources.h"

#include <sstream>

#include "lab/error.h"
#include "lab/lab.h"

namespace t3lab {
namespace {

Resources in_use(Host& host) {
  if (host.device() != Device::t3) return {};
  // ib_core keeps the CQs of its pool until the device goes.
  std::istringstream pairs(
      host.check("cat /sys/kernel/debug/iw_cxgb3/*/resources; "
                 "rdma resource show cq | sed -n 's/.*comm \\[ib_core\\].*/cqs -1/p'"));
  Resources found;
  std::string name;
  for (long count = 0; pairs >> name >> count;) found[name] += count;
  if (found.empty()) throw Error("host " + host.name() + " lists no resources");
  return found;
}

std::string excess(const Resources& used, Resources most) {
  std::string text;
  for (const auto& [name, count] : used) {
    if (count > most[name]) text += "\n" + name + " " + std::to_string(count - most[name]);
  }
  return text;
}

}  // namespace

void wait_for_resources(Host& host, const Resources& most) {
  for (const Deadline deadline = host.lab().deadline(kDefaultTimeout);;) {
    const std::string left = excess(in_use(host), most);
    if (left.empty()) return;
    if (deadline.passed()) throw Error("host " + host.name() + " has leaked" + left);
  }
}

ResourceBaseline::ResourceBaseline(Host& host) : host_(host), before_(in_use(host)) {}

}  // namespace t3lab
