/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Differences between kernels. Kbuild finds them by compiling scripts/probes/. */
#ifndef C3IW_COMPAT_H
#define C3IW_COMPAT_H

#include <linux/mm.h>
#include <rdma/ib_umem.h>

#include "probes.h"

#ifdef HAVE_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#ifdef HAVE_CREATE_CQ_BUNDLE
#define C3IW_CREATE_CQ_PARAM	struct uverbs_attr_bundle *attrs
#define C3IW_CREATE_CQ_UDATA	(attrs ? &attrs->driver_udata : NULL)
#else
#define C3IW_CREATE_CQ_PARAM	struct ib_udata *driver_udata
#define C3IW_CREATE_CQ_UDATA	driver_udata
#endif

#ifdef HAVE_REG_MR_DMAH
#define C3IW_DMAH_AND_UDATA	struct ib_dmah *dmah, struct ib_udata
#define C3IW_REG_MR_HAS_DMAH	(!!dmah)
#else
#define C3IW_DMAH_AND_UDATA	struct ib_udata
#define C3IW_REG_MR_HAS_DMAH	false
#endif

#ifdef HAVE_REPORT_PORT_EVENT
#define C3IW_CORE_RAISES_PORT_EVENTS	true
#else
#define C3IW_CORE_RAISES_PORT_EVENTS	false
#endif

#ifndef HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#endif
