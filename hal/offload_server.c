// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Listeners. cxgb3 lost its allocator for their ids in Linux 6.13 but kept the
 * table, so we work the free list ourselves, on every kernel.
 */
#include "hal/offload_private.h"

static int take_stid(struct t3_server *server)
{
	struct tid_info *ids = server->offload->ids;
	union listen_entry *entry;

	spin_lock_bh(&ids->stid_lock);
	entry = ids->sfree;
	if (entry) {
		ids->sfree = entry->next;
		ids->stids_in_use++;
		entry->t3c_tid.client = &t3_id_owner;
		WRITE_ONCE(entry->t3c_tid.ctx, server);
	}
	spin_unlock_bh(&ids->stid_lock);
	if (!entry)
		return -ENOSPC;

	server->stid = ids->stid_base + (entry - ids->stid_tab);
	atomic_inc(&server->offload->stids);
	return 0;
}

static void return_stid(struct t3_server *server)
{
	struct tid_info *ids = server->offload->ids;
	union listen_entry *entry = &ids->stid_tab[server->stid - ids->stid_base];

	spin_lock_bh(&ids->stid_lock);
	WRITE_ONCE(entry->t3c_tid.ctx, NULL);
	/* A card that was given up may still listen under this id. */
	if (!t3_adapter_dead(server->offload->adapter)) {
		entry->next = ids->sfree;
		ids->sfree = entry;
		ids->stids_in_use--;
	}
	spin_unlock_bh(&ids->stid_lock);

	server->stid = T3_NO_ID;
	atomic_dec(&server->offload->stids);
}

int t3_server_open(struct t3_server *server, struct t3_offload *offload, __be32 ip, __be16 port,
		   const struct t3_tcp_tuning *tuning)
{
	struct sk_buff *request = t3_message_alloc(GFP_KERNEL);
	struct t3_cpl cpl;
	int err;

	server->offload = offload;
	server->stid = T3_NO_ID;
	server->reserve = t3_message_alloc(GFP_KERNEL);
	err = request && server->reserve ? take_stid(server) : -ENOMEM;
	if (err) {
		kfree_skb(request);
		t3_server_release(server);
		return err;
	}
	t3_cpl_listen(&cpl, server->stid, ip, port, tuning);
	t3_message_send(offload, request, &cpl);
	return 0;
}

void t3_server_close(struct t3_server *server)
{
	struct t3_cpl cpl;

	if (!server->reserve)
		return;
	t3_cpl_unlisten(&cpl, server->stid);
	t3_message_send(server->offload, server->reserve, &cpl);
	server->reserve = NULL;
}

void t3_server_release(struct t3_server *server)
{
	if (server->stid != T3_NO_ID)
		return_stid(server);
	consume_skb(server->reserve);
	server->reserve = NULL;
}
