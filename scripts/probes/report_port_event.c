// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <rdma/ib_verbs.h>

static_assert(sizeof_field(const struct ib_device_ops, report_port_event));
