/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completions and notifications of the T3's RDMA engine. */
#ifndef T3_CQE_H
#define T3_CQE_H

struct t3_cqe {
	__be32 header;
#define T3_CQE_QPID_SHIFT	12
#define T3_CQE_QPID		GENMASK(30, T3_CQE_QPID_SHIFT)
#define T3_CQE_SOFTWARE		BIT(11)
#define T3_CQE_GENERATION	BIT(10)
#define T3_CQE_STATUS		GENMASK(9, 5)
#define T3_CQE_TRANSMIT		BIT(4)
#define T3_CQE_OP		GENMASK(3, 0)
	__be32 length;		/* of a received send; otherwise junk */
	union {
		u32 cookie[2];	/* with T3_CQE_TRANSMIT */
		struct {
			__be32 stag;
			__be32 msn;
		} rx;
	};
};

static_assert(sizeof(struct t3_cqe) == 16, "a CQE is 2 flits");

/* The first half of a response descriptor, as cxgb3 hands it over. */
struct t3_notification {
	__be32 state;
	__be16 cq_index;
	__be16 cqid;
	__be32 flags;
	__be32 length;
	struct t3_cqe cqe;
};

enum t3_status {
	T3_STATUS_OK		= 0x00,
	T3_STATUS_STAG		= 0x01,
	T3_STATUS_PD		= 0x02,
	T3_STATUS_QP		= 0x03,
	T3_STATUS_ACCESS	= 0x04,
	T3_STATUS_WRAP		= 0x05,
	T3_STATUS_BOUNDS	= 0x06,
	T3_STATUS_INV_SHARED	= 0x07,
	T3_STATUS_INV_BOUND	= 0x08,
	T3_STATUS_ECC		= 0x09,
	T3_STATUS_ECC_PARENT	= 0x0a,
	T3_STATUS_PBL_RANGE	= 0x0b,
	T3_STATUS_FLUSHED	= 0x0c,	/* only ever made by software */
	T3_STATUS_CRC		= 0x10,
	T3_STATUS_MARKER	= 0x11,
	T3_STATUS_PDU_LENGTH	= 0x12,
	T3_STATUS_NO_RECEIVE	= 0x13,
	T3_STATUS_DDP_VERSION	= 0x14,
	T3_STATUS_RDMAP_VERSION	= 0x15,
	T3_STATUS_OPCODE	= 0x16,
	T3_STATUS_QUEUE_NUMBER	= 0x17,
	T3_STATUS_MSN		= 0x18,
	T3_STATUS_TAGGED_BIT	= 0x19,
	T3_STATUS_MO		= 0x1a,
	T3_STATUS_MSN_GAP	= 0x1b,
	T3_STATUS_MSN_RANGE	= 0x1c,
	T3_STATUS_IRD		= 0x1d,
	T3_STATUS_RQT_RANGE	= 0x1e,
	T3_STATUS_INTERNAL	= 0x1f,
};

#endif
