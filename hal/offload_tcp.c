// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One offloaded connection's messages to the card. */
#include <linux/dma-mapping.h>
#include <linux/pci.h>

#include "hal/offload_private.h"

/* An abort reply and the release. */
#define MESSAGES_TO_REFUSE	2
/* Also open, frame, window, RDMA_INIT, ready-to-receive, Terminate, close and abort. */
#define MESSAGES_AT_MOST	(MESSAGES_TO_REFUSE + 8)

static int reserve(struct t3_tcp *tcp, unsigned int messages, gfp_t gfp)
{
	while (skb_queue_len(&tcp->reserve) < messages) {
		struct sk_buff *skb = t3_message_alloc(gfp);

		if (!skb)
			return -ENOMEM;
		__skb_queue_tail(&tcp->reserve, skb);
	}
	return 0;
}

static void send(struct t3_tcp *tcp, const struct t3_cpl *cpl)
{
	struct sk_buff *skb = __skb_dequeue(&tcp->reserve);

	if (!WARN_ON_ONCE(!skb))
		t3_message_send(tcp->offload, skb, cpl);
}

int t3_tcp_init(struct t3_tcp *tcp, struct t3_offload *offload, gfp_t gfp)
{
	*tcp = (struct t3_tcp){ .offload = offload, .atid = T3_NO_ID, .tid = T3_NO_ID };
	__skb_queue_head_init(&tcp->reserve);
	return reserve(tcp, MESSAGES_TO_REFUSE, gfp);
}

void t3_tcp_free(struct t3_tcp *tcp)
{
	__skb_queue_purge(&tcp->reserve);
}

int t3_tcp_connect(struct t3_tcp *tcp)
{
	struct t3_offload *offload = tcp->offload;
	struct t3_cpl cpl;
	int atid, err;

	err = reserve(tcp, MESSAGES_AT_MOST, GFP_KERNEL);
	if (err)
		return err;
	atid = cxgb3_alloc_atid(offload->adapter->tdev, &t3_id_owner, tcp);
	if (atid < 0)
		return -ENOSPC;
	WRITE_ONCE(tcp->atid, atid);
	atomic_inc(&offload->atids);

	t3_cpl_connect(&cpl, atid, &tcp->path, &tcp->tuning);
	t3_message_send_resolved(tcp, __skb_dequeue(&tcp->reserve), &cpl);
	return 0;
}

void t3_tcp_free_atid(struct t3_tcp *tcp)
{
	int atid = xchg(&tcp->atid, T3_NO_ID);

	if (atid == T3_NO_ID)
		return;
	cxgb3_free_atid(tcp->offload->adapter->tdev, atid);
	atomic_dec(&tcp->offload->atids);
}

int t3_tcp_accept(struct t3_tcp *tcp)
{
	struct t3_cpl cpl;
	int err;

	err = reserve(tcp, MESSAGES_AT_MOST, GFP_KERNEL);
	if (err)
		return err;
	t3_cpl_accept(&cpl, tcp->tid, &tcp->path, &tcp->tuning);
	t3_message_send_resolved(tcp, __skb_dequeue(&tcp->reserve), &cpl);
	return 0;
}

void t3_tcp_established(struct t3_tcp *tcp, const struct t3_cpl_event *event)
{
	tcp->send_sequence = event->established.send_sequence;
	tcp->receive_sequence = event->established.receive_sequence;
	tcp->segment_size = t3_cpl_segment_size(tcp->offload->mtus, event->established.tcp_options);
}

bool t3_tcp_read(struct t3_tcp *tcp, struct sk_buff *skb, u8 *buffer, size_t room)
{
	const struct t3_cpl_event *event = t3_event_of(skb);

	if (event->received.sequence != tcp->receive_sequence)
		return false;
	tcp->receive_sequence += event->received.length;
	return !skb_copy_bits(skb, sizeof(struct cpl_received), buffer,
			      min_t(size_t, event->received.length, room));
}

static bool frame_is_inline(const struct t3_tcp *tcp)
{
	return tcp->frame_length <= CPL_MAX_INLINE_DATA;
}

static void drop_frame(struct t3_tcp *tcp)
{
	if (!tcp->frame)
		return;
	if (!frame_is_inline(tcp))
		dma_unmap_single(&tcp->offload->adapter->pdev->dev, tcp->frame_dma,
				 tcp->frame_length, DMA_TO_DEVICE);
	kfree(tcp->frame);
	tcp->frame = NULL;
	atomic_dec(&tcp->offload->frames);
}

int t3_tcp_load_frame(struct t3_tcp *tcp, const struct t3_mpa_frame *frame)
{
	struct device *device = &tcp->offload->adapter->pdev->dev;
	u8 *bytes;

	drop_frame(tcp);
	bytes = kmalloc(T3_MPA_MAX_FRAME, GFP_KERNEL);
	if (!bytes)
		return -ENOMEM;
	tcp->frame_length = t3_mpa_encode(bytes, frame);
	if (!frame_is_inline(tcp)) {
		tcp->frame_dma = dma_map_single(device, bytes, tcp->frame_length, DMA_TO_DEVICE);
		if (dma_mapping_error(device, tcp->frame_dma)) {
			kfree(bytes);
			return -ENOMEM;
		}
	}
	tcp->frame = bytes;
	atomic_inc(&tcp->offload->frames);
	return 0;
}

void t3_tcp_send_frame(struct t3_tcp *tcp)
{
	struct t3_cpl cpl;

	t3_cpl_tx_data(&cpl, tcp->tid, tcp->send_sequence, &tcp->path, &tcp->tuning);
	if (frame_is_inline(tcp)) {
		t3_cpl_tx_inline(&cpl, tcp->frame, tcp->frame_length);
		drop_frame(tcp);
	} else {
		/* cxgb3 would give the card a wrong address, so we build the gather entry. */
		t3_cpl_tx_gather(&cpl, tcp->frame_dma, tcp->frame_length);
	}
	tcp->send_sequence += tcp->frame_length;
	tcp->frame_sent = true;
	send(tcp, &cpl);
}

void t3_tcp_open_window(struct t3_tcp *tcp, u32 bytes)
{
	struct t3_cpl cpl;

	t3_cpl_open_window(&cpl, tcp->tid, bytes);
	send(tcp, &cpl);
}

void t3_tcp_prepare_rdma(struct t3_tcp *tcp, struct t3_cpl *init, const struct t3_mpa_terms *terms,
			 bool initiator)
{
	t3_cpl_rdma_init(init, tcp->tid, terms, initiator, tcp->path.port, tcp->segment_size,
			 tcp->receive_sequence);
}

void t3_tcp_start_rdma(struct t3_tcp *tcp, const struct t3_cpl *init)
{
	tcp->rdma = true;
	send(tcp, init);
}

void t3_tcp_send_rtr(struct t3_tcp *tcp)
{
	struct t3_cpl cpl;

	t3_cpl_rtr(&cpl, tcp->tid);
	send(tcp, &cpl);
}

void t3_tcp_terminate(struct t3_tcp *tcp, u16 cause)
{
	struct t3_cpl cpl;

	t3_cpl_terminate(&cpl, tcp->tid, cause);
	send(tcp, &cpl);
}

void t3_tcp_close(struct t3_tcp *tcp)
{
	struct t3_cpl cpl;

	t3_cpl_close(&cpl, tcp->tid);
	send(tcp, &cpl);
}

void t3_tcp_abort(struct t3_tcp *tcp)
{
	struct t3_cpl cpl;

	/* In RDMA mode only the card knows what it has sent. */
	if (tcp->rdma)
		t3_cpl_abort(&cpl, tcp->tid, 0, false);
	else
		t3_cpl_abort(&cpl, tcp->tid, tcp->send_sequence, !tcp->frame_sent);
	send(tcp, &cpl);
}

void t3_tcp_answer_abort(struct t3_tcp *tcp, const struct t3_cpl_event *notice)
{
	struct t3_cpl cpl;

	t3_cpl_abort_reply(&cpl, notice->id);
	send(tcp, &cpl);
}

/*
 * Not cxgb3_remove_tid(): that allocates, and clears the slot only after
 * sending, when the card may have given the TID to a new connection.
 */
static void release_tid(struct t3_tcp *tcp)
{
	struct t3_offload *offload = tcp->offload;
	struct t3_cpl cpl;

	WRITE_ONCE(offload->ids->tid_tab[tcp->tid].ctx, NULL);
	atomic_dec(&offload->ids->tids_in_use);
	t3_cpl_release(&cpl, tcp->tid);
	send(tcp, &cpl);
	tcp->tid = T3_NO_ID;
	atomic_dec(&offload->tids);
}

/* A connect cannot be cancelled. Its id stays taken, or its answer could meet a new owner. */
static void orphan_atid(struct t3_tcp *tcp)
{
	struct tid_info *ids = tcp->offload->ids;

	if (tcp->atid == T3_NO_ID)
		return;
	WRITE_ONCE(ids->atid_tab[tcp->atid - ids->atid_base].t3c_tid.ctx, NULL);
	tcp->atid = T3_NO_ID;
	atomic_dec(&tcp->offload->atids);
}

void t3_tcp_release(struct t3_tcp *tcp)
{
	if (!t3_tcp_withdraw(tcp) && t3_adapter_dead(tcp->offload->adapter))
		orphan_atid(tcp);
	t3_tcp_free_atid(tcp);
	if (tcp->tid != T3_NO_ID)
		release_tid(tcp);
	drop_frame(tcp);
	tcp->send_sequence = 0;
	tcp->frame_sent = false;
	tcp->rdma = false;
}
