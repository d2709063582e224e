/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The interface of cxgb3.ko to its offload clients. Its headers are private to
 * the kernel tree, so we declare what we use. Types, members and constants keep
 * the kernel's names, by which they are compared with each kernel.
 */
#ifndef T3_CXGB3_IF_H
#define T3_CXGB3_IF_H

#include <linux/bitfield.h>
#include <linux/cache.h>
#include <linux/netdevice.h>
#include <linux/skbuff.h>

#include "include/cpl.h"

struct dst_entry;
struct neighbour;
struct pci_dev;

enum t3ctype {
	T3A = 0,
	T3B = 1,
	T3C = 2,
};

/* One adapter, with all its ports. */
struct t3cdev {
	char name[16];
	enum t3ctype type;
	struct list_head ofld_dev_list;
	struct net_device *lldev;
	struct proc_dir_entry *proc_dir;
	int (*send)(struct t3cdev *tdev, struct sk_buff *skb);
	int (*recv)(struct t3cdev *tdev, struct sk_buff **skbs, int count);
	int (*ctl)(struct t3cdev *tdev, unsigned int request, void *argument);
	void (*neigh_update)(struct t3cdev *tdev, struct neighbour *neighbour);
	void *priv;
	void __rcu *l2opt;	/* struct l2t_data */
	void *l3opt;
	void *l4opt;		/* struct t3c_data */
	void *ulp;		/* ours */
	void *ulp_iscsi;
};

/* Requests to t3cdev.ctl, each with the type of its argument. */
enum {
	GET_TID_RANGE		= 2,	/* tid_range */
	GET_STID_RANGE		= 3,	/* tid_range */
	GET_L2T_CAPACITY	= 5,	/* unsigned int */
	GET_MTUS		= 6,	/* mtutab */
	GET_PORTS		= 10,	/* adap_ports */
	RDMA_GET_PARAMS		= 13,	/* rdma_info */
	RDMA_CQ_OP		= 14,	/* rdma_cq_op */
	RDMA_CQ_SETUP		= 15,	/* rdma_cq_setup */
	RDMA_GET_MEM		= 18,	/* ch_mem_range */
	RDMA_GET_MIB		= 19,	/* tp_mib_stats */
	GET_EMBEDDED_INFO	= 70,	/* ch_embedded_info */
};

struct tid_range {
	unsigned int base;
	unsigned int num;
};

struct mtutab {
	unsigned int size;
	const unsigned short *mtus;
};

struct adap_ports {
	unsigned int nports;
	struct net_device *lldevs[2];
};

/* Each top is the address of the region's last byte. */
struct rdma_info {
	unsigned int tpt_base, tpt_top;
	unsigned int pbl_base, pbl_top;
	unsigned int rqt_base, rqt_top;
	unsigned int udbell_len;
	unsigned long udbell_physbase;
	void __iomem *kdb_addr;
	struct pci_dev *pdev;
};

struct rdma_cq_op {
	unsigned int id;
	unsigned int op;
	unsigned int credits;
};

struct rdma_cq_setup {
	unsigned int id;
	unsigned long long base_addr;
	unsigned int size;
	unsigned int credits;
	unsigned int credit_thres;
	unsigned int ovfl_mode;
};

enum {
	MEM_PMRX = 1,	/* holds the TPT, the PBL and the RQT */
};

/* @addr and @len are multiples of 8; @buf gets 64-bit words in CPU order. */
struct ch_mem_range {
	u32 cmd;
	u32 mem_id;
	u32 addr;
	u32 len;
	u32 version;
	u8 buf[];
};

struct ch_embedded_info {
	u32 fw_vers;
	u32 tp_vers;
};

/* cxgb3 writes these names in camel case. */
struct tp_mib_stats {
	u32 ip_in_receive_hi, ip_in_receive_lo;
	u32 ip_in_hdr_errors_hi, ip_in_hdr_errors_lo;
	u32 ip_in_addr_errors_hi, ip_in_addr_errors_lo;
	u32 ip_in_unknown_protos_hi, ip_in_unknown_protos_lo;
	u32 ip_in_discards_hi, ip_in_discards_lo;
	u32 ip_in_delivers_hi, ip_in_delivers_lo;
	u32 ip_out_requests_hi, ip_out_requests_lo;
	u32 ip_out_discards_hi, ip_out_discards_lo;
	u32 ip_out_no_routes_hi, ip_out_no_routes_lo;
	u32 ip_reasm_timeout, ip_reasm_reqds, ip_reasm_oks, ip_reasm_fails;
	u32 reserved[8];
	u32 tcp_active_opens, tcp_passive_opens, tcp_attempt_fails;
	u32 tcp_estab_resets, tcp_out_rsts, tcp_curr_estab;
	u32 tcp_in_segs_hi, tcp_in_segs_lo;
	u32 tcp_out_segs_hi, tcp_out_segs_lo;
	u32 tcp_retrans_seg_hi, tcp_retrans_seg_lo;
	u32 tcp_in_errs_hi, tcp_in_errs_lo;
	u32 tcp_rto_min, tcp_rto_max;
};

/* The L2 table: the next hops of offloaded connections. */
struct l2t_entry {
	u16 state;
	u16 idx;
	u32 addr;
	int ifindex;
	u16 smt_idx;			/* the port */
	u16 vlan;
	struct neighbour *neigh;
	struct l2t_entry *first;
	struct l2t_entry *next;
	struct sk_buff_head arpq;	/* messages that wait for ARP */
	spinlock_t lock;		/* guards @arpq */
	atomic_t refcnt;
	u8 dmac[6];
};

struct l2t_data {
	unsigned int nentries;
	struct l2t_entry *rover;
	atomic_t nfree;
	rwlock_t lock;
	struct rcu_head rcu_head;
	struct l2t_entry l2tab[];
};

typedef void (*arp_failure_handler_func)(struct t3cdev *tdev, struct sk_buff *skb);

/* At the start of skb->cb. The function owns the skb; without one it is sent. */
struct l2t_skb_cb {
	arp_failure_handler_func arp_failure_handler;
};

/* For cxgb3_client.event_handler. */
enum {
	OFFLOAD_STATUS_UP	= 0,
	OFFLOAD_STATUS_DOWN	= 1,
	OFFLOAD_PORT_DOWN	= 2,
	OFFLOAD_PORT_UP		= 3,
	OFFLOAD_DB_FULL		= 4,
	OFFLOAD_DB_EMPTY	= 5,
	OFFLOAD_DB_DROP		= 6,
};

/* In skb->priority. Each queue keeps its order; the two have none between them. */
enum {
	CPL_PRIORITY_DATA	= 0,	/* the offload queue */
	CPL_PRIORITY_CONTROL	= 1,	/* the control queue */
};

/* A handler returns this to have the skb freed, or 0 to keep it. */
enum {
	CPL_RET_BUF_DONE = 1,
};

typedef int (*cpl_handler_func)(struct t3cdev *tdev, struct sk_buff *skb);
typedef int (*cxgb3_cpl_handler_func)(struct t3cdev *tdev, struct sk_buff *skb, void *ctx);

struct cxgb3_client {
	char *name;
	void (*add)(struct t3cdev *tdev);
	void (*remove)(struct t3cdev *tdev);
	cxgb3_cpl_handler_func *handlers;	/* NUM_CPL_CMDS of them */
	int (*redirect)(void *ctx, struct dst_entry *from, struct dst_entry *to,
			struct l2t_entry *entry);
	struct list_head client_list;
	void (*event_handler)(struct t3cdev *tdev, u32 event, u32 port);
};

/* Who gets the messages for an id. Nobody does while @ctx is NULL. */
struct t3c_tid_entry {
	struct cxgb3_client *client;
	void *ctx;
};

union listen_entry {
	struct t3c_tid_entry t3c_tid;
	union listen_entry *next;	/* while free */
};

union active_open_entry {
	struct t3c_tid_entry t3c_tid;
	union active_open_entry *next;	/* while free */
};

struct tid_info {
	struct t3c_tid_entry *tid_tab;
	unsigned int ntids;
	atomic_t tids_in_use;

	union listen_entry *stid_tab;
	unsigned int nstids;
	unsigned int stid_base;

	union active_open_entry *atid_tab;
	unsigned int natids;
	unsigned int atid_base;

	spinlock_t atid_lock ____cacheline_aligned_in_smp;	/* guards the next two */
	union active_open_entry *afree;
	unsigned int atids_in_use;

	spinlock_t stid_lock ____cacheline_aligned;		/* guards the next two */
	union listen_entry *sfree;
	unsigned int stids_in_use;
};

struct t3c_data {
	struct list_head list_node;
	struct t3cdev *dev;
	unsigned int tx_max_chunk;
	unsigned int max_wrs;
	unsigned int nmtus;
	const unsigned short *mtus;
	struct tid_info tid_maps;
	struct t3c_tid_entry *tid_release_list;
	spinlock_t tid_release_lock;	/* guards @tid_release_list */
	struct work_struct tid_release_task;
	struct sk_buff *nofail_skb;
	unsigned int release_list_incomplete;
};

void cxgb3_register_client(struct cxgb3_client *client);
void cxgb3_unregister_client(struct cxgb3_client *client);
/* One function per opcode for all adapters; NULL removes it. */
void t3_register_cpl_handler(unsigned int opcode, cpl_handler_func handler);

/* None of the rest sleeps, and none may be called with interrupts off. */

/* Always takes @skb, and never fails. */
int cxgb3_ofld_send(struct t3cdev *tdev, struct sk_buff *skb);

int cxgb3_alloc_atid(struct t3cdev *tdev, struct cxgb3_client *client, void *ctx);
void *cxgb3_free_atid(struct t3cdev *tdev, int atid);
void cxgb3_insert_tid(struct t3cdev *tdev, struct cxgb3_client *client, void *ctx,
		      unsigned int tid);

struct l2t_entry *t3_l2t_get(struct t3cdev *tdev, struct dst_entry *route,
			     struct net_device *port, const void *peer_address);
int t3_l2t_send_slow(struct t3cdev *tdev, struct sk_buff *skb, struct l2t_entry *entry);
void t3_l2e_free(struct l2t_data *table, struct l2t_entry *entry);

#endif
