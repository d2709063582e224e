/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The MPA exchange that turns a TCP connection into an RDMA stream. */
#ifndef T3_CORE_MPA_H
#define T3_CORE_MPA_H

#include "core/port.h"
#include "include/mpa.h"
#include "include/t3_wr.h"

/* The consumer's share; the RDMA core counts it in 8 bits. */
#define T3_MPA_MAX_PRIVATE	255
#define T3_MPA_MAX_FRAME	(sizeof(struct mpa_header) + sizeof(struct mpa_enhanced) + \
				 T3_MPA_MAX_PRIVATE)

struct t3_mpa_policy {
	u8 revision;		/* the highest spoken; 0 speaks to 0 alone */
	bool crc;
	bool markers;
	bool unnegotiated_rtr;	/* a ready-to-receive read below revision 2 */
};

/* What one side says in its frame. */
struct t3_mpa_frame {
	bool reply;
	u8 revision;
	bool markers;
	bool crc;
	bool rejected;
	bool enhanced;
	/* These four are zero unless @enhanced. */
	bool peer_to_peer;
	bool rtr_read;
	u16 ird;
	u16 ord;
	u8 private_length;
	const u8 *private_data;
};

/* What this side's card is to do. */
struct t3_mpa_terms {
	bool crc;
	bool receive_markers;
	bool transmit_markers;
	bool rtr;
	u8 ird;
	u8 ord;
};

/* The consumer's read depths, at most T3_MAX_READ_DEPTH. */
struct t3_mpa_depths {
	u8 ird;
	u8 ord;
};

enum t3_mpa_result {
	T3_MPA_OK,
	T3_MPA_INCOMPLETE,
	T3_MPA_BAD_KEY,
	T3_MPA_BAD_REVISION,
	T3_MPA_TOO_LONG,
	T3_MPA_TOO_SHORT,
	T3_MPA_TRAILING_DATA,
	/* The frame is well formed, so the peer is owed a Terminate. */
	T3_MPA_IRD_TOO_LOW,
	T3_MPA_NO_COMMON_RTR,
};

const char *t3_mpa_result_name(enum t3_mpa_result result);

/* Fills @buffer, of T3_MPA_MAX_FRAME bytes, and returns the frame's length. */
size_t t3_mpa_encode(u8 *buffer, const struct t3_mpa_frame *frame);

/*
 * Judges the @length bytes received so far, of which @buffer holds the first
 * T3_MPA_MAX_FRAME at most. Fails as early as it can. On success @frame points
 * into @buffer.
 */
enum t3_mpa_result t3_mpa_decode(struct t3_mpa_frame *frame, const u8 *buffer, size_t length,
				 bool reply, const struct t3_mpa_policy *policy);

/* Each of these three sets all of its frame, with no private data. */
void t3_mpa_request(struct t3_mpa_frame *request, const struct t3_mpa_policy *policy,
		    struct t3_mpa_depths depths);
void t3_mpa_accept(struct t3_mpa_frame *reply, struct t3_mpa_terms *terms,
		   const struct t3_mpa_frame *request, const struct t3_mpa_policy *policy,
		   struct t3_mpa_depths depths);
void t3_mpa_reject(struct t3_mpa_frame *reply, const struct t3_mpa_frame *request);

/* The initiator's terms. After a failure they are good for sending a Terminate. */
enum t3_mpa_result t3_mpa_conclude(struct t3_mpa_terms *terms, const struct t3_mpa_frame *reply,
				   const struct t3_mpa_policy *policy,
				   struct t3_mpa_depths depths);

/* The depths that the sender of @frame has stated, or else those of @otherwise. */
struct t3_mpa_depths t3_mpa_peer_depths(const struct t3_mpa_frame *frame,
					struct t3_mpa_depths otherwise);

#endif
