/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory that a process may map, and that lives until it has unmapped it. */
#ifndef C3IW_MAPPING_H
#define C3IW_MAPPING_H

#include <linux/kref.h>
#include <rdma/ib_verbs.h>

#include "hal/ring.h"

struct c3iw_dev;
struct c3iw_qpid_group;

enum c3iw_buffer_kind {
	C3IW_BUFFER_RING,	/* shared with the card */
	C3IW_BUFFER_CONTROL,	/* written by the process */
	C3IW_BUFFER_STATUS,	/* only read by the process */
	C3IW_BUFFER_DOORBELL,
};

struct c3iw_buffer {
	struct kref ref;
	struct c3iw_dev *dev;
	enum c3iw_buffer_kind kind;
	struct t3_ring memory;
	unsigned long pfn;
	struct rdma_user_mmap_entry entry;
	bool offered;
	/* Whose RLIMIT_MEMLOCK it counts against, if anyone's. */
	struct mm_struct *payer;
	/* A QP's number goes back to its group together with its ring. */
	struct c3iw_qpid_group *group;
	u32 qpid;
};

/* With a @context, it is offered for mapping. Both return NULL on failure. */
struct c3iw_buffer *c3iw_buffer_create(struct c3iw_dev *dev, struct ib_ucontext *context,
				       enum c3iw_buffer_kind kind, size_t size);
struct c3iw_buffer *c3iw_doorbell_create(struct c3iw_dev *dev, struct ib_ucontext *context,
					 u32 qpid);
/* Ends the card's and the driver's use. Accepts NULL. */
void c3iw_buffer_release(struct c3iw_buffer *buffer);

static inline u64 c3iw_buffer_key(const struct c3iw_buffer *buffer)
{
	return rdma_user_mmap_get_offset(&buffer->entry);
}

int c3iw_mmap(struct ib_ucontext *context, struct vm_area_struct *vma);
void c3iw_mmap_free(struct rdma_user_mmap_entry *entry);

#endif
