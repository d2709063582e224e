// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "report/diagnosis.h"

#include <infiniband/verbs.h>
#include <net/if.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "harness/bytes.h"
#include "harness/features.h"
#include "harness/handles.h"
#include "harness/system.h"

namespace t3verbs {
namespace {

bool exists(const std::string& pattern) { return !matching_paths(pattern).empty(); }

uint32_t read_hex(const std::string& path) {
  return static_cast<uint32_t>(std::strtoul(read_file(path).c_str(), nullptr, 16));
}

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string explain_card(const std::string& sysfs, const std::string& card) {
  const std::vector<std::string> interfaces = matching_paths(card + "/net/*");
  if (interfaces.empty()) return "the Ethernet driver has not taken it; run 'modprobe cxgb3'";
  if (exists(card + "/infiniband/*")) {
    if (!exists(card + "/infiniband_verbs/*"))
      return "ib_uverbs is missing; run 'modprobe ib_uverbs'";
    return "the kernel has the device, but libibverbs has no provider for it; install libcxgb3, "
           "built for this libibverbs";
  }
  if (!exists(sysfs + "/module/iw_cxgb3")) return "iw_cxgb3 is not loaded; run 'modprobe iw_cxgb3'";
  if (read_file(sysfs + "/module/cxgb3/parameters/ofld_disable") != "0") {
    return "offload is disabled; remove cxgb3's option ofld_disable and reload it";
  }
  const bool up = std::ranges::any_of(interfaces, [](const std::string& interface) {
    return (read_hex(interface + "/flags") & IFF_UP) != 0;
  });
  if (!up) {
    return "offload starts when a link first comes up; run 'ip link set " +
           base_name(interfaces.front()) + " up'";
  }
  // cxgb3 adds the scheduler attributes when offload starts.
  if (!exists(card + "/net/*/sched0")) {
    return "offload has not started: the card has no memory of its own (cxgb3 then logs it as a "
           "NIC, not an RNIC), or offload was disabled when the link came up";
  }
  return "iw_cxgb3 has declined it; 'dmesg | grep cxgb3' says why";
}

}  // namespace

std::vector<std::string> t3_cards(const std::string& sysfs) {
  std::vector<std::string> cards = matching_paths(sysfs + "/bus/pci/devices/*");
  std::erase_if(cards, [](const std::string& path) {
    return family_of(read_hex(path + "/vendor"), read_hex(path + "/device")) != Family::kT3;
  });
  return cards;
}

std::vector<std::string> explain_missing_device(const std::string& sysfs) {
  std::vector<std::string> reasons;
  for (const std::string& card : t3_cards(sysfs)) {
    reasons.push_back("T3 at " + base_name(card) + ": " + explain_card(sysfs, card));
  }
  if (reasons.empty()) reasons.emplace_back("there is no T3 on the PCI bus, and no other device");
  return reasons;
}

std::vector<std::string> why_no_device() {
  int count = 0;
  ibv_device** devices = ibv_get_device_list(&count);
  std::vector<std::string> reasons;
  bool opened = false;
  for (int i = 0; i < count && !opened; ++i) {
    opened = Owned<ibv_context>(ibv_open_device(devices[i])) != nullptr;
    reasons.push_back(std::string("cannot open ") + ibv_get_device_name(devices[i]) + ": " +
                      error_text(errno));
  }
  if (devices != nullptr) ibv_free_device_list(devices);
  if (count == 0) return explain_missing_device();
  if (!opened) return reasons;
  if (access("/dev/infiniband/rdma_cm", R_OK | W_OK) != 0) {
    return {"/dev/infiniband/rdma_cm: " + error_text(errno) + "; run 'modprobe rdma_ucm'"};
  }
  return {};
}

std::string memlock_warning() {
  constexpr size_t kNeeded = 32 * kMiB;
  rlimit limit{};
  if (geteuid() == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur >= kNeeded) {
    return {};
  }
  return "only " + std::to_string(limit.rlim_cur / kKiB) +
         " KiB may be locked, so registrations will fail; raise 'ulimit -l' to " +
         std::to_string(kNeeded / kKiB) + " or more";
}

}  // namespace t3verbs
