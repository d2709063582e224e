/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The kernel's vocabulary, for code that is also built into the provider and
 * into host tests. Include this before any header of include/.
 */
#ifndef T3_CORE_PORT_H
#define T3_CORE_PORT_H

#ifdef __KERNEL__

#include <linux/bitfield.h>
#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/types.h>
#include <asm/barrier.h>
#include <asm/byteorder.h>

#else
#include "core/port_user.h"
#endif

#endif
