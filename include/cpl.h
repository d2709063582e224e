/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* CPL, the messages between the host and the T3's TCP engine. */
#ifndef T3_CPL_H
#define T3_CPL_H

/* The constants of these two lists have cxgb3's names, and are compared with it. */
enum cpl_opcode {
	CPL_PASS_OPEN_REQ	= 0x01,
	CPL_PASS_ACCEPT_RPL	= 0x02,
	CPL_ACT_OPEN_REQ	= 0x03,
	CPL_CLOSE_CON_REQ	= 0x08,
	CPL_CLOSE_LISTSRV_REQ	= 0x09,
	CPL_ABORT_REQ		= 0x0a,
	CPL_ABORT_RPL		= 0x0b,
	CPL_RX_DATA_ACK		= 0x0d,
	CPL_TID_RELEASE		= 0x1a,
	CPL_CLOSE_LISTSRV_RPL	= 0x20,
	CPL_PEER_CLOSE		= 0x26,
	CPL_ABORT_REQ_RSS	= 0x30,
	CPL_ABORT_RPL_RSS	= 0x31,
	CPL_CLOSE_CON_RPL	= 0x32,
	CPL_RX_DATA		= 0x39,
	CPL_ACT_OPEN_RPL	= 0x40,
	CPL_PASS_OPEN_RPL	= 0x41,
	CPL_ACT_ESTABLISH	= 0x50,
	CPL_PASS_ESTABLISH	= 0x51,
	CPL_PASS_ACCEPT_REQ	= 0x70,
	CPL_ASYNC_NOTIF		= 0x80,
	CPL_TX_DMA_ACK		= 0xa0,
	CPL_RDMA_TERMINATE	= 0xa2,
	CPL_RDMA_EC_STATUS	= 0xa5,
	NUM_CPL_CMDS		= 0xa6,
};

enum cpl_status {
	CPL_ERR_NONE			= 0,
	CPL_ERR_TCAM_FULL		= 3,
	CPL_ERR_CONN_RESET		= 20,
	CPL_ERR_CONN_EXIST		= 22,
	CPL_ERR_ARP_MISS		= 23,
	CPL_ERR_BAD_SYN			= 24,
	CPL_ERR_CONN_TIMEDOUT		= 30,
	CPL_ERR_XMIT_TIMEDOUT		= 31,
	CPL_ERR_PERSIST_TIMEDOUT	= 32,
	CPL_ERR_FINWAIT2_TIMEDOUT	= 33,
	CPL_ERR_KEEPALIVE_TIMEDOUT	= 34,
	CPL_ERR_RTX_NEG_ADVICE		= 35,
	CPL_ERR_PERSIST_NEG_ADVICE	= 36,
};

/* The work requests that carry messages to the card. */
enum cpl_carrier {
	CPL_WR_FORWARD		= 0x01,	/* the only one for the control queue */
	CPL_WR_CLOSE		= 0x09,
	CPL_WR_ABORT		= 0x0b,
	CPL_WR_TX_DATA		= 0x0d,
	CPL_WR_ABORT_REPLY	= 0x0f,
};

/* The most that fits a descriptor. cxgb3 corrupts longer messages. */
#define CPL_MAX_MESSAGE		120

struct cpl_wr_header {
	__be32 control;
#define CPL_WR_OPCODE		GENMASK(31, 24)
#define CPL_WR_ACKNOWLEDGE	BIT(21)
#define CPL_WR_GATHER		BIT(20)
#define CPL_WR_GATHER_FLIT	GENMASK(15, 8)
	__be32 tid;
#define CPL_WR_TID		GENMASK(27, 8)
};

/* The first word of a message. The id is a TID, a listener's or a connect's. */
#define CPL_OPCODE		GENMASK(31, 24)
#define CPL_ID			GENMASK(23, 0)

struct cpl_header {
	struct cpl_wr_header wr;
	__be32 opcode_id;
};

struct cpl_tuple {
	__be16 local_port;
	__be16 peer_port;
	__be32 local_ip;
	__be32 peer_ip;
};

#define CPL_OPT0H_MTU_INDEX	GENMASK(31, 28)
#define CPL_OPT0H_KEEPALIVE	BIT(22)
#define CPL_OPT0H_WINDOW_SHIFT	GENMASK(21, 18)
#define CPL_OPT0H_TCAM_BYPASS	BIT(16)
#define CPL_OPT0H_CHANNEL	BIT(15)
#define CPL_OPT0H_L2_INDEX	GENMASK(14, 4)
#define CPL_OPT0H_NO_CONGESTION	BIT(1)
#define CPL_OPT0H_DELAYED_ACK	BIT(0)

#define CPL_OPT0L_DSCP		GENMASK(31, 26)
#define CPL_OPT0L_WINDOW_KIB	GENMASK(25, 12)

#define CPL_OPT1_ASK_HOST	BIT(19)

#define CPL_OPT2_FLAVORS_VALID	BIT(15)
#define CPL_OPT2_CONGESTION	GENMASK(12, 11)
#define CPL_OPT2_COALESCE_VALID	BIT(10)

#define CPL_MTU_COUNT		16
#define CPL_MAX_WINDOW		(16383 * 1024)
#define CPL_SEND_BUFFER_UNIT	32768

/* Host to card. */

struct cpl_connect {
	struct cpl_header header;
	struct cpl_tuple tuple;
	__be32 opt0h;
	__be32 opt0l;
	__be32 params;
	__be32 opt2;
};

struct cpl_listen {
	struct cpl_header header;
	struct cpl_tuple tuple;
	__be32 opt0h;
	__be32 opt0l;
	__be32 peer_netmask;
	__be32 opt1;
};

struct cpl_accept {
	struct cpl_header header;
	__be32 opt2;
	__be32 opt2_again;	/* works round a fault of the card */
	__be32 peer_ip;
	__be32 opt0h;
	__be32 opt0l;
};

/* CLOSE_CON_REQ, CLOSE_LISTSRV_REQ, TID_RELEASE and RX_DATA_ACK. */
struct cpl_command {
	struct cpl_header header;
	__be32 argument;
#define CPL_RX_FORCE_ACK	BIT(28)
#define CPL_RX_CREDITS		GENMASK(26, 0)
};

/* ABORT_REQ and ABORT_RPL. */
struct cpl_abort {
	struct cpl_header header;
	__be32 next_sequence;
	u8 no_data_sent;
	u8 no_reset;
	u8 reserved[6];
};

#define CPL_MAX_INLINE_DATA	96

struct cpl_tx_data {
	struct cpl_wr_header wr;
	__be32 length;
	__be32 flags;
#define CPL_TX_FIRST		BIT(18)
	__be32 sequence;
	__be32 params;
#define CPL_TX_SEND_BUFFER	GENMASK(31, 16)
#define CPL_TX_PORT		GENMASK(2, 0)
	union {
		u8 data[CPL_MAX_INLINE_DATA];
		struct {
			__be32 length;
			__be32 zero;
			__be64 address;
		} gather;
	};
};

static_assert(sizeof(struct cpl_connect) == 40, "ACT_OPEN_REQ is 5 flits");
static_assert(sizeof(struct cpl_listen) == 40, "PASS_OPEN_REQ is 5 flits");
static_assert(sizeof(struct cpl_accept) == 32, "PASS_ACCEPT_RPL is 4 flits");
static_assert(sizeof(struct cpl_command) == 16, "a command is 2 flits");
static_assert(sizeof(struct cpl_abort) == 24, "an abort is 3 flits");
static_assert(sizeof(struct cpl_tx_data) == CPL_MAX_MESSAGE, "TX_DATA fills a descriptor");

/* Card to host. */

#define CPL_TOS			GENMASK(31, 24)	/* above a CPL_ID */

/* ACT_OPEN_RPL and PASS_OPEN_RPL. */
struct cpl_open_reply {
	__be32 opcode_id;
	struct cpl_tuple tuple;
	__be32 atid;
	u8 reserved[3];
	u8 status;
};

/* ACT_ESTABLISH and PASS_ESTABLISH. */
struct cpl_established {
	__be32 opcode_id;
	struct cpl_tuple tuple;
	__be32 tos_id;
	__be16 l2_index;
	__be16 options;
#define CPL_TCP_MTU_INDEX	GENMASK(15, 12)
#define CPL_TCP_TIMESTAMPS	BIT(7)
	__be32 send_sequence;	/* both of the first data byte */
	__be32 receive_sequence;
};

/* PASS_ACCEPT_REQ, as far as we read it. */
struct cpl_syn {
	__be32 opcode_id;
	struct cpl_tuple tuple;
	__be32 tos_id;
	u8 tcp_options[4];
	u8 local_mac[6];
	__be16 vlan_tag;
#define CPL_VLAN_ID		GENMASK(11, 0)	/* 0 or all ones: no tag */
};

/* Followed by the data. */
struct cpl_received {
	__be32 opcode_id;
	__be16 reserved;
	__be16 length;
	__be32 sequence;
	__be32 unused;
};

struct cpl_sent {
	__be32 opcode_id;
	__be16 requests;
	__be16 reserved;
};

/* ABORT_REQ_RSS and ABORT_RPL_RSS. */
struct cpl_aborted {
	__be32 opcode_id;
	u8 reserved[5];
	u8 status;
	u8 unused[2];
};

/* CLOSE_LISTSRV_RPL, CLOSE_CON_RPL and RDMA_EC_STATUS. */
struct cpl_verdict {
	__be32 opcode_id;
	u8 reserved[3];
	u8 status;
};

/* RDMA_TERMINATE has no opcode word. The rest of the peer's message follows. */
struct cpl_terminate {
	__be32 msn;
	__be32 offset;
	__be16 cause;
	__be16 included_headers;
};

#endif
