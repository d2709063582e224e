// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* sparse cannot follow the kernel's tracepoint definitions. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "cxgb3/cm/trace.h"
#endif
