// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Waiting, always with a deadline.
#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <string_view>

#include "harness/failure.h"

namespace t3verbs {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

// How long any one wait may take.
Duration patience();
void set_patience(Duration limit);

// While the calling thread waits, `on_readable` runs whenever `fd` has input. It may throw,
// which is how a failure of the other host ends a wait on this one.
void watch_while_waiting(int fd, std::function<void()> on_readable);

// For conditions that have no descriptor, such as a completion in a CQ.
void wait_until(std::string_view what, const std::function<bool()>& done,
                Where where = Where::current());

bool ready_within(int fd, short events, Duration limit);
void wait_ready(int fd, short events, std::string_view what, Where where = Where::current());

void set_nonblocking(int fd);

}  // namespace t3verbs
