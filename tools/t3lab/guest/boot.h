// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "lab/fd.h"

namespace t3lab {

// Takes process 1 from the initramfs into the lab root, under a throwaway overlay, and returns the
// port to the lab. The kernel passes lab_host and lab_share from its command line. Any other
// process only gets the port.
Fd boot();

}  // namespace t3lab
