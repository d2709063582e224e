// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/mpa.h"

static u32 lower(u32 a, u32 b)
{
	return a < b ? a : b;
}

static u32 higher(u32 a, u32 b)
{
	return a > b ? a : b;
}

const char *t3_mpa_result_name(enum t3_mpa_result result)
{
	static const char *const names[] = {
		[T3_MPA_OK]		= "the MPA frame is good",
		[T3_MPA_INCOMPLETE]	= "the MPA frame is incomplete",
		[T3_MPA_BAD_KEY]	= "the peer does not speak MPA",
		[T3_MPA_BAD_REVISION]	= "the peer's MPA revision is not allowed by mpa_rev",
		[T3_MPA_TOO_LONG]	= "the peer's private data exceeds 255 bytes",
		[T3_MPA_TOO_SHORT]	= "the peer's MPA frame lacks the read depths it announces",
		[T3_MPA_TRAILING_DATA]	= "the peer sent data right behind its MPA frame",
		[T3_MPA_IRD_TOO_LOW]	= "the peer wants more than 8 outstanding reads",
		[T3_MPA_NO_COMMON_RTR]	= "the peer does not take a read as ready-to-receive",
	};

	return names[result];
}

static const char *key_of(bool reply)
{
	return reply ? MPA_KEY_REPLY : MPA_KEY_REQUEST;
}

size_t t3_mpa_encode(u8 *buffer, const struct t3_mpa_frame *frame)
{
	struct mpa_enhanced block = {
		.ird = cpu_to_be16(frame->ird | (frame->peer_to_peer ? MPA_PEER_TO_PEER : 0)),
		.ord = cpu_to_be16(frame->ord | (frame->rtr_read ? MPA_RTR_READ : 0)),
	};
	size_t block_length = frame->enhanced ? sizeof(block) : 0;
	struct mpa_header header = {
		.flags = (frame->markers ? MPA_MARKERS : 0) | (frame->crc ? MPA_CRC : 0) |
			 (frame->rejected ? MPA_REJECTED : 0) |
			 (frame->enhanced ? MPA_ENHANCED : 0),
		.revision = frame->revision,
		.private_length = cpu_to_be16(block_length + frame->private_length),
	};

	memcpy(header.key, key_of(frame->reply), sizeof(header.key));
	memcpy(buffer, &header, sizeof(header));
	memcpy(buffer + sizeof(header), &block, block_length);
	if (frame->private_length)
		memcpy(buffer + sizeof(header) + block_length, frame->private_data,
		       frame->private_length);
	return sizeof(header) + block_length + frame->private_length;
}

static bool speaks(const struct t3_mpa_policy *policy, u8 revision)
{
	return revision ? revision <= policy->revision : !policy->revision;
}

static void decode_enhanced(struct t3_mpa_frame *frame, const u8 *bytes)
{
	struct mpa_enhanced block;

	memcpy(&block, bytes, sizeof(block));
	frame->enhanced = true;
	frame->ird = be16_to_cpu(block.ird) & MPA_DEPTH;
	frame->ord = be16_to_cpu(block.ord) & MPA_DEPTH;
	frame->peer_to_peer = be16_to_cpu(block.ird) & MPA_PEER_TO_PEER;
	frame->rtr_read = frame->peer_to_peer && (be16_to_cpu(block.ord) & MPA_RTR_READ);
}

enum t3_mpa_result t3_mpa_decode(struct t3_mpa_frame *frame, const u8 *buffer, size_t length,
				 bool reply, const struct t3_mpa_policy *policy)
{
	size_t block_length = 0, private_length;
	struct mpa_header header;

	if (memcmp(buffer, key_of(reply), length < MPA_KEY_LENGTH ? length : MPA_KEY_LENGTH))
		return T3_MPA_BAD_KEY;
	if (length < sizeof(header))
		return T3_MPA_INCOMPLETE;
	memcpy(&header, buffer, sizeof(header));
	if (!speaks(policy, header.revision))
		return T3_MPA_BAD_REVISION;

	/* Below revision 2 the flag is reserved, and reserved bits are ignored. */
	if (header.revision == MPA_REVISION_ENHANCED && (header.flags & MPA_ENHANCED))
		block_length = sizeof(struct mpa_enhanced);
	private_length = be16_to_cpu(header.private_length);
	if (private_length < block_length)
		return T3_MPA_TOO_SHORT;
	if (private_length > block_length + T3_MPA_MAX_PRIVATE)
		return T3_MPA_TOO_LONG;
	if (length < sizeof(header) + private_length)
		return T3_MPA_INCOMPLETE;
	if (length > sizeof(header) + private_length)
		return T3_MPA_TRAILING_DATA;

	*frame = (struct t3_mpa_frame){
		.reply = reply,
		.revision = header.revision,
		.markers = header.flags & MPA_MARKERS,
		.crc = header.flags & MPA_CRC,
		.rejected = reply && (header.flags & MPA_REJECTED),
		.private_length = private_length - block_length,
		.private_data = buffer + sizeof(header) + block_length,
	};
	if (block_length)
		decode_enhanced(frame, buffer + sizeof(header));
	return T3_MPA_OK;
}

void t3_mpa_request(struct t3_mpa_frame *request, const struct t3_mpa_policy *policy,
		    struct t3_mpa_depths depths)
{
	*request = (struct t3_mpa_frame){
		.revision = policy->revision,
		.markers = policy->markers,
		.crc = policy->crc,
	};
	if (policy->revision < MPA_REVISION_ENHANCED)
		return;

	/* A read is the only kind of ready-to-receive that the card is known to handle. */
	request->enhanced = true;
	request->peer_to_peer = true;
	request->rtr_read = true;
	request->ird = depths.ird;
	request->ord = higher(depths.ord, 1);
}

static bool stated(const struct t3_mpa_frame *frame, u16 depth)
{
	return frame->enhanced && depth != MPA_DEPTH_UNSTATED;
}

/* The same for both roles: read no more than the peer serves, and serve what it reads. */
static void settle(struct t3_mpa_terms *terms, const struct t3_mpa_frame *peer,
		   const struct t3_mpa_policy *policy, struct t3_mpa_depths depths)
{
	terms->crc = policy->crc || peer->crc;
	terms->receive_markers = policy->markers;
	terms->transmit_markers = peer->markers;
	terms->rtr = peer->revision < MPA_REVISION_ENHANCED ? policy->unnegotiated_rtr :
							      peer->peer_to_peer;
	terms->ord = depths.ord;
	terms->ird = depths.ird;
	if (stated(peer, peer->ird))
		terms->ord = lower(depths.ord, peer->ird);
	if (stated(peer, peer->ord))
		terms->ird = lower(higher(depths.ird, peer->ord), T3_MAX_READ_DEPTH);
}

void t3_mpa_accept(struct t3_mpa_frame *reply, struct t3_mpa_terms *terms,
		   const struct t3_mpa_frame *request, const struct t3_mpa_policy *policy,
		   struct t3_mpa_depths depths)
{
	settle(terms, request, policy, depths);
	if (terms->rtr)
		terms->ird = higher(terms->ird, 1);

	*reply = (struct t3_mpa_frame){
		.reply = true,
		.revision = request->revision,
		.markers = terms->receive_markers,
		.crc = terms->crc,
		.enhanced = request->enhanced,
	};
	if (!reply->enhanced)
		return;

	/* Name the read even if it was not offered: the peer then sends one or gives up. */
	reply->peer_to_peer = terms->rtr;
	reply->rtr_read = terms->rtr;
	reply->ird = stated(request, request->ord) ? terms->ird : MPA_DEPTH_UNSTATED;
	reply->ord = stated(request, request->ird) ? terms->ord : MPA_DEPTH_UNSTATED;
}

void t3_mpa_reject(struct t3_mpa_frame *reply, const struct t3_mpa_frame *request)
{
	static const struct t3_mpa_policy plain;
	static const struct t3_mpa_depths none;
	struct t3_mpa_terms unused;

	t3_mpa_accept(reply, &unused, request, &plain, none);
	reply->rejected = true;
}

enum t3_mpa_result t3_mpa_conclude(struct t3_mpa_terms *terms, const struct t3_mpa_frame *reply,
				   const struct t3_mpa_policy *policy,
				   struct t3_mpa_depths depths)
{
	enum t3_mpa_result result = T3_MPA_OK;

	settle(terms, reply, policy, depths);
	if (stated(reply, reply->ord) && reply->ord > T3_MAX_READ_DEPTH)
		result = T3_MPA_IRD_TOO_LOW;
	else if (reply->peer_to_peer && !reply->rtr_read)
		result = T3_MPA_NO_COMMON_RTR;

	if (result != T3_MPA_OK)
		terms->rtr = false;
	if (terms->rtr)
		terms->ord = higher(terms->ord, 1);
	return result;
}

struct t3_mpa_depths t3_mpa_peer_depths(const struct t3_mpa_frame *frame,
					struct t3_mpa_depths otherwise)
{
	return (struct t3_mpa_depths){
		.ird = stated(frame, frame->ird) ? lower(frame->ird, 255) : otherwise.ird,
		.ord = stated(frame, frame->ord) ? lower(frame->ord, 255) : otherwise.ord,
	};
}
