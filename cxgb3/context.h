/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* User contexts, and the checks on what they send. */
#ifndef C3IW_CONTEXT_H
#define C3IW_CONTEXT_H

#include "cxgb3/device.h"

struct c3iw_context {
	struct ib_ucontext ibcontext;
	struct c3iw_qpid_pool qpids;
};

/* NULL for a kernel consumer. */
static inline struct ib_ucontext *c3iw_ucontext_of(struct ib_udata *udata)
{
	if (!udata)
		return NULL;
	return &rdma_udata_to_drv_context(udata, struct c3iw_context, ibcontext)->ibcontext;
}

static inline struct c3iw_context *to_c3iw_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct c3iw_context, ibcontext);
}

/* Refuses what a newer provider asks for, and too little room for the answer. */
int c3iw_check_request(struct ib_udata *udata, size_t response_size);
int c3iw_respond(struct ib_udata *udata, void *response, size_t size);

int c3iw_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
void c3iw_dealloc_ucontext(struct ib_ucontext *ibcontext);
void c3iw_disassociate_ucontext(struct ib_ucontext *ibcontext);

#endif
