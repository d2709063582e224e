// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <infiniband/verbs.h>

#include "guest/phase.h"
#include "harness/socket.h"

namespace t3bench {

struct Client {
  ibv_context* context;
  t3verbs::Address server;
  Phases phases;
};

// queues.cpp
void measure_posting(Client& client);
void measure_arming(Client& client);
void measure_scale(Client& client);
// Needs the module t3kcost.
void measure_kernel(Client& client);

// registration.cpp
void measure_registration(Client& client);
// Needs 1 GiB of free memory, and as much in huge pages of 2 MiB.
void measure_large_registration(Client& client);
void measure_overlap(Client& client);

}  // namespace t3bench
