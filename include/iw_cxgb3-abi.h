/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause */
/*
 * What iw_cxgb3 and its provider exchange. Requests and responses only ever grow
 * at the end; what is mapped keeps its size. The kernel refuses unknown comp_mask
 * bits and nonzero reserved fields.
 */
#ifndef IW_CXGB3_ABI_H
#define IW_CXGB3_ABI_H

#include <linux/types.h>
#include <rdma/ib_user_ioctl_cmds.h>

#define C3IW_ABI_VERSION	2
/* Every QP number is below this. */
#define C3IW_QP_NUMBERS		32768

/* The driver data of every command that makes an object, and of modify-QP. It is optional. */
struct c3iw_request {
	__u32 comp_mask;
	__u32 reserved;
};

struct c3iw_context_resp {
	__u32 comp_mask;
	/* Consecutive QP numbers that share a doorbell and a status mapping. */
	__u32 qps_per_group;
	__aligned_u64 reserved;
};

/* Keys are mmap offsets. A mapping is shared, and has its size in whole pages. */
struct c3iw_create_cq_resp {
	__u32 comp_mask;
	__u32 entries;
	__aligned_u64 ring_key;		/* zeros, but for bit 11 of the last header */
	__aligned_u64 control_key;	/* struct c3iw_cq_control */
	__aligned_u64 status_key;	/* struct c3iw_cq_status, read-only */
	__aligned_u64 reserved;
};

struct c3iw_create_qp_resp {
	__u32 comp_mask;
	__u32 slots;
	__aligned_u64 ring_key;
	__aligned_u64 doorbell_key;	/* one page for the group, write-only */
	__aligned_u64 status_key;	/* the group's c3iw_qp_status, read-only */
	__aligned_u64 reserved;
};

/* Written by the process. A wrong value costs it no more than its events. */
struct c3iw_cq_control {
	__u32 consumed;
	__u32 reserved;
};

enum c3iw_arming {
	C3IW_UNARMED,
	C3IW_ARMED_SOLICITED,
	C3IW_ARMED_NEXT,
};

#define C3IW_FINISHED_LOG	512

/* Like all read-only mappings, it reads as zero once the device has gone. */
struct c3iw_cq_status {
	/* Starts at 1, and rises by 2 whenever a QP of this CQ has finished. */
	__u32 epoch;
	__u32 armed;			/* enum c3iw_arming */
	__u32 reserved[14];
	/* The QP that ended epoch E is at E / 2 modulo the size. */
	__u32 finished[C3IW_FINISHED_LOG];
};

enum c3iw_qp_flags {
	C3IW_QP_ALIVE		= 1 << 0,
	C3IW_QP_CONNECTED	= 1 << 1,	/* and has not failed */
	C3IW_QP_MAY_READ	= 1 << 2,	/* its ORD is not 0, or it has failed */
	C3IW_QP_DO_NOT_RING	= 1 << 3,	/* the kernel will ring later */
	C3IW_QP_FAILED		= 1 << 4,	/* keep new requests from the card */
	C3IW_QP_FINISHED	= 1 << 5,	/* the card is done with it: flush */
};

struct c3iw_qp_status {
	__u32 flags;
	__u32 reserved[3];
	/* With C3IW_QP_FINISHED: the card's error CQE for this QP, or zeros. */
	__be32 fault[4];
};

/* Methods of the CQ and QP objects. Each takes the two attributes below. */
enum c3iw_methods {
	/* The value is an enum c3iw_cq_report. */
	C3IW_METHOD_CQ_REPORT = 1U << UVERBS_ID_NS_SHIFT,
	/* The value is an enum c3iw_qp_report. */
	C3IW_METHOD_QP_REPORT,
};

enum c3iw_report_attrs {
	C3IW_ATTR_REPORT_HANDLE = 1U << UVERBS_ID_NS_SHIFT,
	C3IW_ATTR_REPORT_VALUE,
};

enum c3iw_cq_report {
	C3IW_CQ_HAS_FLUSHED,		/* raise a completion event if armed */
	C3IW_CQ_HAS_OVERFLOWED,		/* raise IB_EVENT_CQ_ERR */
};

/* Each terminates the connection. */
enum c3iw_qp_report {
	C3IW_QP_WRONG_MSN,
	C3IW_QP_STRAY_CQE,
};

#endif
