// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "cli/options.h"
#include "lab/lab.h"

namespace t3lab {

// Both throw if a command fails or the time is up.
void run_commands(Lab& lab, const Options& options);
void run_shells(Lab& lab, const Options& options);

}  // namespace t3lab
