/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files behind hal/offload.h share. */
#ifndef T3_HAL_OFFLOAD_PRIVATE_H
#define T3_HAL_OFFLOAD_PRIVATE_H

#include "hal/offload.h"
#include "include/cxgb3_if.h"

/* Named by every id that we bind. cxgb3 reads only its handlers. */
extern struct cxgb3_client t3_id_owner;

static inline struct sk_buff *t3_message_alloc(gfp_t gfp)
{
	return alloc_skb(CPL_MAX_MESSAGE, gfp);
}

void t3_message_fill(struct sk_buff *skb, const struct t3_cpl *cpl);
/* Both take @skb, which is empty. The second holds it until ARP has an answer. */
void t3_message_send(struct t3_offload *offload, struct sk_buff *skb, const struct t3_cpl *cpl);
void t3_message_send_resolved(struct t3_tcp *tcp, struct sk_buff *skb, const struct t3_cpl *cpl);

void t3_tcp_free_atid(struct t3_tcp *tcp);

#endif
