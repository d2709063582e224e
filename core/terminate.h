/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What to tell the peer about an error, and what the peer has told us. */
#ifndef T3_CORE_TERMINATE_H
#define T3_CORE_TERMINATE_H

#include "core/cqe.h"
#include "include/mpa.h"

enum terminate_cause t3_terminate_cause(const struct t3_cqe *error);
const char *t3_terminate_name(u16 cause);

#endif
