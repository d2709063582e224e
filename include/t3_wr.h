/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Work requests of the T3's RDMA firmware, major version 7. */
#ifndef T3_WR_H
#define T3_WR_H

#define T3_FLIT_BYTES		8
#define T3_MAX_SGE		4
#define T3_MAX_INLINE		64
#define T3_MAX_READ_DEPTH	8
#define T3_FAST_REG_PAGES	10
#define T3_PAGE_SHIFT		12	/* page size code 0 */
#define T3_MAX_PAGE_SHIFT	27

/* Both STags and offsets of the ready-to-receive read; never a region. */
#define T3_STAG_RTR		1

enum t3_wr_opcode {
	T3_WR_RDMA_INIT		= 0x10,
	T3_WR_WRITE		= 0x11,
	T3_WR_SEND		= 0x14,
	T3_WR_READ		= 0x16,
	T3_WR_RECEIVE		= 0x17,
	T3_WR_FAST_REG		= 0x19,
	T3_WR_LOCAL_INV		= 0x1a,
	T3_WR_MODIFY_QP		= 0x1b,
	T3_WR_BYPASS		= 0x1c,
};

/* In the body of a request and in CQEs. 0 to 7 are RDMAP's opcodes. */
enum t3_op {
	T3_OP_WRITE		= 0,
	T3_OP_READ		= 1,
	T3_OP_READ_RESPONSE	= 2,
	T3_OP_SEND		= 3,
	T3_OP_SEND_INV		= 4,
	T3_OP_SEND_SE		= 5,
	T3_OP_SEND_SE_INV	= 6,
	T3_OP_TERMINATE		= 7,
	T3_OP_FAST_REG		= 10,
	T3_OP_LOCAL_INV		= 11,
};

struct t3_wr_header {
	__be32 control;
#define T3_WR_OPCODE		GENMASK(31, 24)
#define T3_WR_SOP		BIT(23)
#define T3_WR_EOP		BIT(22)
#define T3_WR_LOCAL_FENCE	BIT(12)
#define T3_WR_READ_FENCE	BIT(11)
#define T3_WR_SOLICITED		BIT(10)
#define T3_WR_NOTIFY		BIT(9)
#define T3_WR_COMPLETION	BIT(8)
	__be32 length;
#define T3_WR_GENERATION	BIT(31)
#define T3_WR_TID		GENMASK(27, 8)
#define T3_WR_FLITS		GENMASK(7, 0)
	/* Copied into the CQE byte for byte, so in the host's order. */
	u32 cookie[2];
};

struct t3_sge {
	__be32 stag;
	__be32 length;
	__be64 offset;
};

/* The first byte of a body is its operation. */
#define T3_BODY_OP		GENMASK(31, 24)
#define T3_BODY_READ_INV	BIT(16)

struct t3_payload {
	__be32 length;
	__be32 num_sge;		/* 0: the data is inline */
	union {
		struct t3_sge sge[T3_MAX_SGE];
		u8 data[T3_MAX_INLINE];
	};
};

struct t3_send_wr {
	struct t3_wr_header header;
	__be32 op;
	__be32 invalidate_stag;
	struct t3_payload payload;
};

struct t3_write_wr {
	struct t3_wr_header header;
	__be32 op;
	__be32 remote_stag;
	__be64 remote_offset;
	struct t3_payload payload;
};

/* Takes no flags, and always completes, without its cookie. */
struct t3_read_wr {
	struct t3_wr_header header;
	__be32 op;
	__be32 remote_stag;
	__be64 remote_offset;
	struct t3_sge sink;
};

/* The page size codes and PBL indices count on kernel QPs only. */
struct t3_recv_wr {
	struct t3_wr_header header;
	u8 page_code[T3_MAX_SGE];
	__be32 num_sge;
	struct t3_sge sge[T3_MAX_SGE];
	__be32 pbl_index[T3_MAX_SGE];
};

struct t3_fast_reg_wr {
	struct t3_wr_header header;
	__be32 stag;
	__be32 length;
	__be64 start;
	__be32 shape;
#define T3_FAST_REG_COUNT	GENMASK(31, 24)
#define T3_FAST_REG_PAGE_CODE	GENMASK(20, 16)
#define T3_FAST_REG_BY_ADDRESS	BIT(8)
#define T3_FAST_REG_ACCESS	GENMASK(3, 0)
	__be32 reserved;
	__be64 page[T3_FAST_REG_PAGES];
};

/* The same four bits in a fast-register request and in a TPT entry. */
#define T3_ACCESS_REMOTE_WRITE	BIT(0)
#define T3_ACCESS_REMOTE_READ	BIT(1)
#define T3_ACCESS_LOCAL_WRITE	BIT(2)
#define T3_ACCESS_LOCAL_READ	BIT(3)

struct t3_local_inv_wr {
	struct t3_wr_header header;
	__be32 stag;
	__be32 reserved;
};

/* Card memory is written in units of 32 bytes, up to three at a time. */
#define T3_MEM_UNIT		32
#define T3_MEM_WRITE_MAX	96

struct t3_mem_write_wr {
	struct t3_wr_header header;
	__be32 command;
#define T3_ULP_COMMAND		GENMASK(31, 28)
#define T3_ULP_MEM_WRITE	3
#define T3_ULP_ADDRESS		GENMASK(26, 0)
	__be32 size;
#define T3_ULP_UNITS		GENMASK(31, 28)
#define T3_ULP_FLITS		GENMASK(7, 0)
	u8 data[T3_MEM_WRITE_MAX];
};

/* One slot of a ring. The card takes it when both generations match. */
struct t3_slot {
	union {
		struct t3_wr_header header;
		struct t3_send_wr send;
		struct t3_write_wr write;
		struct t3_read_wr read;
		struct t3_recv_wr recv;
		struct t3_fast_reg_wr fast_reg;
		struct t3_local_inv_wr local_inv;
		struct t3_mem_write_wr mem_write;
	};
	__be32 reserved;
	__be32 generation;
};

static_assert(sizeof(struct t3_slot) == 128, "a slot is 16 flits");
static_assert(sizeof(struct t3_recv_wr) == 104, "a receive is 13 flits");
static_assert(sizeof(struct t3_read_wr) == 48, "a read is 6 flits");

#define T3_CTRL_QPID		65527
#define T3_CTRL_QP_SLOTS	256
#define T3_CTRL_QP_TOKEN	65552
#define T3_CTRL_QP_CREDITS	16

/* Used only to have the firmware write the control QP's egress context. */
struct t3_modify_qp_wr {
	struct t3_wr_header header;
	__be32 action;
#define T3_MODIFY_WRITE_CONTEXT	0x08
	__be32 unused[3];
	__be64 command;
#define T3_MODIFY_START		0x0300000000fff703ULL
#define T3_MODIFY_STOP		0x0000000000fff703ULL
	__be32 context3;
#define T3_EC_VALID		BIT(31)
#define T3_EC_TOKEN		GENMASK(30, 11)
#define T3_EC_GENERATION	BIT(10)
#define T3_EC_BASE_63_60	GENMASK(3, 0)
	__be32 base_59_28;
	__be32 context1;
#define T3_EC_BASE_27_12	GENMASK(31, 16)
#define T3_EC_SLOTS		GENMASK(15, 0)
	__be32 credits;
};

static_assert(sizeof(struct t3_modify_qp_wr) == 56, "MODIFY_QP is 7 flits");

struct t3_rdma_init_wr {
	struct t3_wr_header header;
	__be32 qpid;
	__be32 pdid;
	__be32 send_cqid;
	__be32 recv_cqid;
	__be32 rqt_offset;
	__be32 rqt_entries;
	u8 mpa;
#define T3_INIT_RX_MARKERS	BIT(0)
#define T3_INIT_TX_MARKERS	BIT(1)
#define T3_INIT_CRC		BIT(2)
#define T3_INIT_IETF		BIT(3)
	u8 capabilities;
#define T3_INIT_CAPS_USER	0x07
#define T3_INIT_CAPS_KERNEL	0x1f	/* also fast-register and STag 0 */
	__be16 segment_size;
	__be16 flags;
#define T3_INIT_CHANNEL		GENMASK(5, 4)
#define T3_INIT_RTR_TYPE	GENMASK(3, 2)
#define T3_RTR_READ		1
#define T3_INIT_INITIATOR	BIT(0)
	__be16 receives;
	__be32 ord;
	__be32 ird;
	__be64 ring_address;
	__be32 ring_slots;
	__be32 first_sequence;
};

static_assert(sizeof(struct t3_rdma_init_wr) == 72, "RDMA_INIT is 9 flits");

#endif
