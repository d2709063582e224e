/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Protection domains, and the page lists (PBL) of their regions. */
#ifndef C3IW_PD_H
#define C3IW_PD_H

#include "cxgb3/device.h"

struct c3iw_pd {
	struct ib_pd ibpd;
	u32 pdid;

	/* Guards all below. Taken in any context. */
	spinlock_t lock;
	/* User QPs that the card is working on. */
	unsigned int live_qps;
	/* Page lists that their receives may still name; see pd.c. */
	struct list_head retired;
	unsigned int retired_large;
};

struct c3iw_pbl {
	struct list_head link;
	u32 address;
	u32 size;
	/* Has had pages larger than PAGE_SIZE. */
	bool large;
};

static inline struct c3iw_pd *to_c3iw_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct c3iw_pd, ibpd);
}

static inline u32 c3iw_pbl_index(const struct c3iw_dev *dev, const struct c3iw_pbl *pbl)
{
	return (pbl->address - dev->adapter.pbl.base) / sizeof(__be64);
}

int c3iw_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int c3iw_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
void c3iw_pd_qp_started(struct c3iw_pd *pd);
void c3iw_pd_qp_finished(struct c3iw_pd *pd);

/* Return NULL on failure. */
struct c3iw_pbl *c3iw_pbl_alloc(struct c3iw_dev *dev, u32 entries);
void c3iw_pbl_free(struct c3iw_dev *dev, struct c3iw_pbl *pbl);

/* For user regions that receives can name. */
unsigned long c3iw_writable_page_sizes(struct c3iw_pd *pd);
struct c3iw_pbl *c3iw_pbl_alloc_writable(struct c3iw_pd *pd, u32 entries, bool large);
/* After the region's TPT entry has been cleared. Its pages are free afterwards. */
void c3iw_pbl_retire(struct c3iw_pd *pd, struct c3iw_pbl *pbl);

#endif
