/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Describing memory to the card, and the requests that carry it there. */
#ifndef T3_CORE_MEM_H
#define T3_CORE_MEM_H

#include "core/wr.h"
#include "include/t3_tpt.h"

/* An STag's place on the card, fixed for its life. */
struct t3_stag_home {
	u32 pdid;
	u32 pbl_index;
	u32 pbl_entries;
};

/* An STag that is allocated but awaits a fast registration. */
void t3_build_tpt_invalid(struct t3_tpt_entry *entry, const struct t3_stag_home *home, u32 stag);
void t3_build_tpt(struct t3_tpt_entry *entry, const struct t3_stag_home *home,
		  const struct t3_mapping *mapping);

/* Changes @mapping to the largest page size that its @pages allow. */
void t3_widen_pages(struct t3_mapping *mapping, const __be64 *pages);
/* Copies the list that belongs to @wide, from the @pages it was made of. */
void t3_copy_wide_pages(__be64 *to, const struct t3_mapping *wide, const __be64 *pages,
			u32 page_shift);

/* Up to T3_MEM_WRITE_MAX bytes, padded with zeros to a unit. Returns flits. */
u32 t3_build_mem_write(struct t3_slot *slot, u32 flags, u32 address, const void *data,
		       u32 length);
void t3_build_ctrl_qp_start(struct t3_modify_qp_wr *wr, u64 ring_address);
void t3_build_ctrl_qp_stop(struct t3_modify_qp_wr *wr);

#endif
