// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One object as the card sees it, in readable form. Rings are read as they change. */
#include <linux/seq_file.h>

#include "cxgb3/qp.h"
#include "hal/inspect.h"

#define FLITS_PER_LINE	4
#define MAX_FLITS	4096U

/* Leaves out lines of zeros. */
static int dump_memory(struct seq_file *seq, struct c3iw_dev *dev, u32 address, u32 count)
{
	__be64 flits[FLITS_PER_LINE];
	u32 at, i;

	count = min(count, MAX_FLITS);
	for (at = 0; at < count && !seq_has_overflowed(seq); at += FLITS_PER_LINE) {
		u32 length = min_t(u32, count - at, FLITS_PER_LINE);
		int ret;

		ret = t3_read_memory(&dev->adapter, address + at * T3_FLIT_BYTES, flits, length);
		if (ret)
			return ret;
		if (!memchr_inv(flits, 0, length * T3_FLIT_BYTES))
			continue;
		seq_printf(seq, "%6u:", at);
		for (i = 0; i < length; i++)
			seq_printf(seq, " %016llx", be64_to_cpu(flits[i]));
		seq_putc(seq, '\n');
	}
	return 0;
}

int c3iw_dump_stag(struct seq_file *seq, struct c3iw_dev *dev, u32 stag)
{
	u32 index = c3iw_stag_index(stag);
	struct t3_tpt_entry entry;
	u32 identity, shape, access, shift;
	u64 span, pbl_offset;
	int ret;

	if (index > dev->max_stag_index)
		return -ENOENT;
	ret = t3_read_memory(&dev->adapter, dev->adapter.tpt.base + index * sizeof(entry),
			     (__be64 *)&entry, T3_FLITS(sizeof(entry)));
	if (ret)
		return ret;
	identity = be32_to_cpu(entry.identity);
	if (!(identity & T3_TPT_ALLOCATED))
		return -ENOENT;

	shape = be32_to_cpu(entry.shape);
	access = FIELD_GET(T3_TPT_ACCESS, shape);
	shift = FIELD_GET(T3_TPT_PAGE_CODE, shape) + T3_PAGE_SHIFT;
	seq_printf(seq, "stag %#lx %s pd %lu start %#llx length %u page_size %llu access%s%s%s%s\n",
		   FIELD_PREP(T3_STAG_INDEX, index) | FIELD_GET(T3_TPT_KEY, identity),
		   identity & T3_TPT_VALID ? "valid" : "invalid", FIELD_GET(T3_TPT_PDID, identity),
		   be64_to_cpu(entry.start), be32_to_cpu(entry.length), BIT_ULL(shift),
		   access & T3_ACCESS_LOCAL_READ ? " local_read" : "",
		   access & T3_ACCESS_LOCAL_WRITE ? " local_write" : "",
		   access & T3_ACCESS_REMOTE_READ ? " remote_read" : "",
		   access & T3_ACCESS_REMOTE_WRITE ? " remote_write" : "");

	span = (be64_to_cpu(entry.start) & (BIT_ULL(shift) - 1)) + be32_to_cpu(entry.length);
	pbl_offset = (u64)be32_to_cpu(entry.pbl_index) * T3_FLIT_BYTES;
	if (pbl_offset >= dev->adapter.pbl.size)
		return -EIO;
	seq_printf(seq, "page list at index %u:\n", be32_to_cpu(entry.pbl_index));
	return dump_memory(seq, dev, dev->adapter.pbl.base + pbl_offset,
			   (span + BIT_ULL(shift) - 1) >> shift);
}

static void dump_sges(struct seq_file *seq, const struct t3_sge *sge, u32 count)
{
	u32 i;

	for (i = 0; i < min_t(u32, count, T3_MAX_SGE); i++)
		seq_printf(seq, " [stag %#x at %#llx length %u]", be32_to_cpu(sge[i].stag),
			   be64_to_cpu(sge[i].offset), be32_to_cpu(sge[i].length));
}

static void dump_payload(struct seq_file *seq, const struct t3_payload *payload)
{
	seq_printf(seq, " length %u%s", be32_to_cpu(payload->length),
		   payload->num_sge ? "" : " inline");
	dump_sges(seq, payload->sge, be32_to_cpu(payload->num_sge));
}

static void dump_request(struct seq_file *seq, const struct t3_slot *slot)
{
	u32 control = be32_to_cpu(slot->header.control);

	switch (FIELD_GET(T3_WR_OPCODE, control)) {
	case T3_WR_RECEIVE:
		seq_puts(seq, "receive");
		dump_sges(seq, slot->recv.sge, be32_to_cpu(slot->recv.num_sge));
		return;
	case T3_WR_SEND:
		seq_printf(seq, "send invalidate %#x", be32_to_cpu(slot->send.invalidate_stag));
		dump_payload(seq, &slot->send.payload);
		break;
	case T3_WR_WRITE:
		seq_printf(seq, "write to stag %#x at %#llx", be32_to_cpu(slot->write.remote_stag),
			   be64_to_cpu(slot->write.remote_offset));
		dump_payload(seq, &slot->write.payload);
		break;
	case T3_WR_READ:
		seq_printf(seq, "read from stag %#x at %#llx", be32_to_cpu(slot->read.remote_stag),
			   be64_to_cpu(slot->read.remote_offset));
		dump_sges(seq, &slot->read.sink, 1);
		break;
	case T3_WR_FAST_REG:
		seq_printf(seq, "register stag %#x at %#llx length %u",
			   be32_to_cpu(slot->fast_reg.stag), be64_to_cpu(slot->fast_reg.start),
			   be32_to_cpu(slot->fast_reg.length));
		break;
	case T3_WR_LOCAL_INV:
		seq_printf(seq, "invalidate stag %#x", be32_to_cpu(slot->local_inv.stag));
		break;
	default:
		seq_printf(seq, "unknown %#010x", control);
	}
	seq_printf(seq, " count %u%s%s%s", slot->header.cookie[0],
		   control & T3_WR_COMPLETION ? " signalled" : "",
		   control & T3_WR_SOLICITED ? " solicited" : "",
		   control & (T3_WR_READ_FENCE | T3_WR_LOCAL_FENCE) ? " fenced" : "");
}

int c3iw_dump_qp(struct seq_file *seq, struct c3iw_dev *dev, u32 qpid)
{
	struct c3iw_qp *qp = c3iw_qp_get(dev, qpid);
	const struct t3_slot *ring;
	int ret;
	u32 i;

	if (!qp)
		return -ENOENT;
	ring = qp->ring->memory.cpu;
	seq_printf(seq, "qp %u slots %u first error: %s\n", qpid, qp->slots,
		   t3_cqe_status(&qp->fault) ? t3_status_name(t3_cqe_status(&qp->fault)) : "none");
	for (i = 0; i < qp->slots && ring[i].header.length; i++) {
		seq_printf(seq, "%6u: generation %u ", i, be32_to_cpu(ring[i].generation));
		dump_request(seq, &ring[i]);
		seq_putc(seq, '\n');
	}
	seq_printf(seq, "receive queue memory at %#x:\n", qp->rqt_address);
	ret = dump_memory(seq, dev, qp->rqt_address,
			  T3_FLITS(qp->rqt_entries * T3_RQT_ENTRY_BYTES));
	c3iw_qp_put(qp);
	return ret;
}

static void dump_cqe(struct seq_file *seq, const struct t3_cqe *cqe)
{
	u32 header = be32_to_cpu(cqe->header);

	seq_printf(seq, "generation %lu ", FIELD_GET(T3_CQE_GENERATION, header));
	/* The poller's mark has replaced the header. */
	if (header & T3_CQE_SOFTWARE) {
		seq_puts(seq, "polled\n");
		return;
	}
	seq_printf(seq, "qp %u %s: %s", t3_cqe_qpid(cqe), t3_cqe_subject(cqe),
		   t3_status_name(t3_cqe_status(cqe)));
	if (t3_cqe_is_transmit(cqe))
		seq_printf(seq, " count %u\n", cqe->cookie[0]);
	else if (t3_cqe_is_read_response(cqe))
		seq_printf(seq, " stag %#x\n", be32_to_cpu(cqe->rx.stag));
	else
		seq_printf(seq, " msn %u length %u\n", be32_to_cpu(cqe->rx.msn),
			   be32_to_cpu(cqe->length));
}

int c3iw_dump_cq(struct seq_file *seq, struct c3iw_dev *dev, u32 cqid)
{
	struct c3iw_cq *cq = c3iw_cq_get(dev, cqid);
	u32 i;

	if (!cq)
		return -ENOENT;
	seq_printf(seq, "cq %u entries %u consumed %u\n", cqid, cq->engine.mask + 1,
		   c3iw_cq_consumed(cq));
	for (i = 0; i <= cq->engine.mask && cq->engine.ring[i].header; i++) {
		seq_printf(seq, "%6u: ", i);
		dump_cqe(seq, &cq->engine.ring[i]);
	}
	c3iw_cq_put(cq);
	return 0;
}
