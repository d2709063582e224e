/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The card's table of STags (TPT), page lists (PBL) and receive queues (RQT). */
#ifndef T3_TPT_H
#define T3_TPT_H

#define T3_STAG_INDEX		GENMASK(31, 8)
#define T3_STAG_KEY		GENMASK(7, 0)

#define T3_RQT_ENTRY_BYTES	64
#define T3_RQT_MIN_ENTRIES	16

/* All zero when free. */
struct t3_tpt_entry {
	__be32 identity;
#define T3_TPT_ALLOCATED	BIT(31)
#define T3_TPT_KEY		GENMASK(30, 23)
#define T3_TPT_VALID		BIT(22)
#define T3_TPT_PDID		GENMASK(19, 0)
	__be32 shape;
#define T3_TPT_ACCESS		GENMASK(31, 28)
#define T3_TPT_BY_ADDRESS	BIT(26)
#define T3_TPT_PAGE_CODE	GENMASK(24, 20)
	__be32 pbl_index;
	__be32 length;
	__be64 start;
	__be32 reserved;
	__be32 pbl_quads;	/* entries / 4, rounded down */
};

static_assert(sizeof(struct t3_tpt_entry) == 32, "a TPT entry is one unit");

#endif
