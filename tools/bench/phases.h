// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Runs t3cost in the lab. Before and after each phase it waits while we read the card's counters.
#pragma once

#include <map>
#include <string>

#include "lab/lab.h"

namespace t3bench {

// A phase's totals: what each of the card's counters rose by, "operations", "microseconds" and
// "sleeps"; under strace, "system_calls" too.
using Costs = std::map<std::string, double>;

enum class Tracing : bool { off, strace };

// Host a serves on `port`, and host b runs the `suites`, which guest/main.cpp lists.
std::map<std::string, Costs> run_phases(t3lab::Lab& lab, int port, const std::string& suites,
                                        Tracing tracing);

}  // namespace t3bench
