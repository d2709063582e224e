/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* MPA's start-up frames (RFC 5044, RFC 6581) and Terminate codes (RFC 5040, RFC 5041). */
#ifndef T3_MPA_H
#define T3_MPA_H

#define MPA_KEY_LENGTH		16
#define MPA_KEY_REQUEST		"MPA ID Req Frame"
#define MPA_KEY_REPLY		"MPA ID Rep Frame"

#define MPA_REVISION_ENHANCED	2

/* Followed by the private data, unpadded. */
struct mpa_header {
	u8 key[MPA_KEY_LENGTH];
	u8 flags;
#define MPA_MARKERS		BIT(7)	/* wanted in what the sender receives */
#define MPA_CRC			BIT(6)
#define MPA_REJECTED		BIT(5)
#define MPA_ENHANCED		BIT(4)
	u8 revision;
	__be16 private_length;
};

/* With MPA_ENHANCED, the private data begins with this. */
struct mpa_enhanced {
	__be16 ird;
#define MPA_PEER_TO_PEER	BIT(15)
#define MPA_RTR_SEND		BIT(14)
	__be16 ord;
#define MPA_RTR_WRITE		BIT(15)
#define MPA_RTR_READ		BIT(14)
};

#define MPA_DEPTH		GENMASK(13, 0)
#define MPA_DEPTH_UNSTATED	0x3fff

static_assert(sizeof(struct mpa_header) == 20, "a frame's header has no padding");

/* The first 16 bits of a Terminate message: layer, error type and error code. */
enum terminate_cause {
	RDMAP_LOCAL_CATASTROPHIC	= 0x0000,
	RDMAP_INVALID_STAG		= 0x0100,
	RDMAP_BOUNDS			= 0x0101,
	RDMAP_ACCESS_RIGHTS		= 0x0102,
	RDMAP_STAG_NOT_ASSOCIATED	= 0x0103,
	RDMAP_OFFSET_WRAP		= 0x0104,
	RDMAP_MAY_NOT_INVALIDATE	= 0x0109,
	RDMAP_INVALID_VERSION		= 0x0205,
	RDMAP_UNEXPECTED_OPCODE		= 0x0206,
	RDMAP_STREAM_CATASTROPHIC	= 0x0207,
	RDMAP_GLOBAL_CATASTROPHIC	= 0x0208,
	RDMAP_CANNOT_INVALIDATE		= 0x0209,
	DDP_LOCAL_CATASTROPHIC		= 0x1000,
	DDP_INVALID_STAG		= 0x1100,
	DDP_BOUNDS			= 0x1101,
	DDP_STAG_NOT_ASSOCIATED		= 0x1102,
	DDP_OFFSET_WRAP			= 0x1103,
	DDP_TAGGED_VERSION		= 0x1104,
	DDP_INVALID_QUEUE		= 0x1201,
	DDP_NO_BUFFER			= 0x1202,
	DDP_MSN_RANGE			= 0x1203,
	DDP_INVALID_OFFSET		= 0x1204,
	DDP_TOO_LONG			= 0x1205,
	DDP_UNTAGGED_VERSION		= 0x1206,
	MPA_CONNECTION_LOST		= 0x2001,
	MPA_CRC_MISMATCH		= 0x2002,
	MPA_MARKER_MISMATCH		= 0x2003,
	MPA_INVALID_FRAME		= 0x2004,
	MPA_LOCAL_CATASTROPHIC		= 0x2005,
	MPA_INSUFFICIENT_IRD		= 0x2006,
	MPA_NO_MATCHING_RTR		= 0x2007,
};

#endif
