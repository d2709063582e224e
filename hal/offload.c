// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Passing messages to and from the TCP engine. */
#include <linux/pci.h>

#include "hal/offload_private.h"

static_assert(sizeof(struct t3_cpl_event) <= sizeof_field(struct sk_buff, cb));

static bool id_tables_match(struct t3cdev *tdev, const struct mtutab *mtus)
{
	const struct t3c_data *data = tdev->l4opt;
	const struct tid_info *ids = &data->tid_maps;
	struct tid_range tids, stids;

	if (tdev->ctl(tdev, GET_TID_RANGE, &tids) || tdev->ctl(tdev, GET_STID_RANGE, &stids))
		return false;

	return data->dev == tdev && data->mtus == mtus->mtus && ids->ntids == tids.num &&
	       ids->nstids == stids.num && ids->stid_base == stids.base &&
	       (void *)ids->stid_tab == ids->tid_tab + ids->ntids &&
	       (void *)ids->atid_tab == ids->stid_tab + ids->nstids;
}

static bool l2_table_matches(struct t3cdev *tdev)
{
	const struct l2t_data *table = rcu_dereference(tdev->l2opt);
	unsigned int capacity;

	return !tdev->ctl(tdev, GET_L2T_CAPACITY, &capacity) && table->nentries == capacity &&
	       table->l2tab[1].idx == 1 && table->l2tab[2].idx == 2;
}

/* A last defence, for a module that was built without the comparison with cxgb3. */
static int adopt_tables(struct t3_offload *offload, struct t3cdev *tdev)
{
	struct device *device = &offload->adapter->pdev->dev;
	struct t3c_data *data = tdev->l4opt;
	struct mtutab mtus;

	/* A client that registers while a port opens can be offered the adapter too early. */
	if (!data || !rcu_access_pointer(tdev->l2opt))
		return -EAGAIN;

	if (tdev->ctl(tdev, GET_MTUS, &mtus) || mtus.size != CPL_MTU_COUNT ||
	    !id_tables_match(tdev, &mtus) || !l2_table_matches(tdev)) {
		dev_err(device, "this kernel's cxgb3 has an interface unknown to iw_cxgb3\n");
		return -EPROTO;
	}
	offload->ids = &data->tid_maps;
	memcpy(offload->mtus, mtus.mtus, sizeof(offload->mtus));
	return 0;
}

int t3_offload_init(struct t3_offload *offload, struct t3_adapter *adapter,
		    const struct t3_offload_ops *ops)
{
	int err;

	*offload = (struct t3_offload){ .adapter = adapter, .ops = ops };
	if (!t3_adapter_enter(adapter))
		return -ENODEV;
	err = adopt_tables(offload, adapter->tdev);
	t3_adapter_leave(adapter);
	return err;
}

void t3_message_fill(struct sk_buff *skb, const struct t3_cpl *cpl)
{
	skb_put_data(skb, cpl->bytes, cpl->length);
	skb->priority = t3_cpl_is_control(cpl) ? CPL_PRIORITY_CONTROL : CPL_PRIORITY_DATA;
}

void t3_message_send(struct t3_offload *offload, struct sk_buff *skb, const struct t3_cpl *cpl)
{
	if (!t3_adapter_enter(offload->adapter)) {
		kfree_skb(skb);
		return;
	}
	t3_message_fill(skb, cpl);
	cxgb3_ofld_send(offload->adapter->tdev, skb);
	t3_adapter_leave(offload->adapter);
}

static int discard(struct t3_offload *offload, u8 opcode, const char *reason)
{
	dev_err_ratelimited(&offload->adapter->pdev->dev, "dropped CPL message %#x: %s\n", opcode,
			    reason);
	return CPL_RET_BUF_DONE;
}

static bool decode(struct sk_buff *skb)
{
	/* cxgb3 leaves the RSS header's first word here, and only it always has the opcode. */
	u8 opcode = FIELD_GET(CPL_OPCODE, be32_to_cpu((__force __be32)skb->csum));
	u8 copy[T3_CPL_DECODED_BYTES];
	const void *bytes;

	bytes = skb_header_pointer(skb, 0, min_t(unsigned int, skb->len, sizeof(copy)), copy);
	return t3_cpl_decode(t3_event_of(skb), opcode, bytes, skb->len);
}

static bool tid_is_free(const struct t3_offload *offload, u32 tid)
{
	return tid < offload->ids->ntids && !READ_ONCE(offload->ids->tid_tab[tid].ctx);
}

/* In the handler, since the very next message may be for this TID. */
static void bind_tid(struct t3_tcp *tcp, u32 tid)
{
	struct t3_offload *offload = tcp->offload;

	WRITE_ONCE(tcp->tid, tid);
	atomic_inc(&offload->tids);
	cxgb3_insert_tid(offload->adapter->tdev, &t3_id_owner, tcp, tid);
}

/* Returns the TID that @skb has brought. Reusing @skb makes this work without memory. */
static int release_unwanted(struct t3_offload *offload, struct sk_buff *skb)
{
	struct t3_cpl cpl;

	t3_cpl_release(&cpl, t3_event_of(skb)->id);
	if (skb_headlen(skb) < cpl.length || pskb_trim(skb, 0))
		return discard(offload, t3_event_of(skb)->opcode, "cannot release its TID");
	t3_message_send(offload, skb, &cpl);
	return 0;
}

static int connect_answered(struct t3_tcp *tcp, struct sk_buff *skb)
{
	const struct t3_cpl_event *event = t3_event_of(skb);
	struct t3_offload *offload = tcp->offload;
	bool has_tid = event->opcode == CPL_ACT_ESTABLISH || t3_cpl_failure_has_tid(event->status);

	if (has_tid && !tid_is_free(offload, event->id))
		return discard(offload, event->opcode, "its TID is invalid or in use");

	if (has_tid)
		bind_tid(tcp, event->id);
	t3_tcp_free_atid(tcp);
	offload->ops->receive(tcp, skb);
	return 0;
}

static int to_connection(struct t3_tcp *tcp, struct sk_buff *skb)
{
	u8 opcode = t3_event_of(skb)->opcode;

	if (opcode == CPL_ACT_ESTABLISH || opcode == CPL_ACT_OPEN_RPL)
		return connect_answered(tcp, skb);
	tcp->offload->ops->receive(tcp, skb);
	return 0;
}

static int to_server(struct t3_server *server, struct sk_buff *skb)
{
	const struct t3_cpl_event *event = t3_event_of(skb);
	struct t3_offload *offload = server->offload;
	struct t3_tcp *tcp;

	if (event->opcode != CPL_PASS_ACCEPT_REQ) {
		offload->ops->server_reply(server, event);
		return CPL_RET_BUF_DONE;
	}
	if (!tid_is_free(offload, event->id))
		return discard(offload, event->opcode, "its TID is invalid or in use");

	tcp = offload->ops->admit(server);
	if (!tcp)
		return release_unwanted(offload, skb);
	tcp->path.tuple = event->tuple;
	bind_tid(tcp, event->id);
	offload->ops->receive(tcp, skb);
	return 0;
}

/* cxgb3 reads an id's context again after testing it, so a handler can get NULL. */
static int handle(struct t3_tcp *tcp, struct t3_server *server, struct sk_buff *skb)
{
	struct t3_offload *offload;
	int verdict;

	if (!tcp && !server)
		return CPL_RET_BUF_DONE;
	offload = tcp ? tcp->offload : server->offload;
	if (!t3_adapter_enter(offload->adapter))
		return CPL_RET_BUF_DONE;

	if (!decode(skb))
		verdict = discard(offload, t3_event_of(skb)->opcode, "it is malformed");
	else
		verdict = tcp ? to_connection(tcp, skb) : to_server(server, skb);
	t3_adapter_leave(offload->adapter);
	return verdict;
}

static int connection_handler(struct t3cdev *tdev, struct sk_buff *skb, void *tcp)
{
	return handle(tcp, NULL, skb);
}

static int server_handler(struct t3cdev *tdev, struct sk_buff *skb, void *server)
{
	return handle(NULL, server, skb);
}

/* cxgb3 indexes this by a message's first byte, unchecked, hence the size. */
static cxgb3_cpl_handler_func handlers[U8_MAX + 1] = {
	[CPL_PASS_OPEN_RPL]	= server_handler,
	[CPL_PASS_ACCEPT_REQ]	= server_handler,
	[CPL_CLOSE_LISTSRV_RPL]	= server_handler,
	[CPL_ACT_OPEN_RPL]	= connection_handler,
	[CPL_ACT_ESTABLISH]	= connection_handler,
	[CPL_PASS_ESTABLISH]	= connection_handler,
	[CPL_RX_DATA]		= connection_handler,
	[CPL_TX_DMA_ACK]	= connection_handler,
	[CPL_PEER_CLOSE]	= connection_handler,
	[CPL_CLOSE_CON_RPL]	= connection_handler,
	[CPL_ABORT_REQ_RSS]	= connection_handler,
	[CPL_ABORT_RPL_RSS]	= connection_handler,
	[CPL_ABORT_RPL]		= connection_handler,
	[CPL_RDMA_TERMINATE]	= connection_handler,
	[CPL_RDMA_EC_STATUS]	= connection_handler,
};

struct cxgb3_client t3_id_owner = {
	.name = KBUILD_MODNAME,
	.handlers = handlers,
};
