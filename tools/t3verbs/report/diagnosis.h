// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Why a host has no RDMA device.
#pragma once

#include <string>
#include <vector>

namespace t3verbs {

// sysfs directories of the T3 cards on the PCI bus.
std::vector<std::string> t3_cards(const std::string& sysfs = "/sys");

// What sysfs gives as the reasons, each with its remedy, when libibverbs finds no device.
std::vector<std::string> explain_missing_device(const std::string& sysfs = "/sys");

// Empty if libibverbs can open a device.
std::vector<std::string> why_no_device();

// Empty unless RLIMIT_MEMLOCK is too low for the tests.
std::string memlock_warning();

}  // namespace t3verbs
