/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory regions. */
#ifndef C3IW_MR_H
#define C3IW_MR_H

#include "core/mem.h"
#include "cxgb3/pd.h"

#define C3IW_LONG_FAST_REG_PAGES	256
#define C3IW_PAGE_SIZES			GENMASK(T3_MAX_PAGE_SHIFT, T3_PAGE_SHIFT)

struct c3iw_mr {
	struct ib_mr ibmr;
	struct kref ref;
	struct t3_stag_home home;
	u32 index;
	struct c3iw_pbl *pbl;
	struct ib_umem *umem;

	/* Guards these two. Taken in any context. */
	spinlock_t lock;
	/* The registration that was made or posted last. */
	struct t3_mapping mapping;
	bool deregistered;

	/* Of a fast-register MR: what ib_map_mr_sg() has collected. */
	u32 num_pages;
	__be64 pages[];
};

static inline struct c3iw_mr *to_c3iw_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct c3iw_mr, ibmr);
}

static inline u32 c3iw_stag_index(u32 stag)
{
	return FIELD_GET(T3_STAG_INDEX, stag);
}

static inline u32 c3iw_max_fast_reg_pages(const struct c3iw_dev *dev)
{
	return dev->long_fast_reg ? C3IW_LONG_FAST_REG_PAGES : T3_FAST_REG_PAGES;
}

u8 c3iw_card_access(int access);
struct t3_mem_range c3iw_tpt_range(const struct c3iw_mr *mr, const struct t3_tpt_entry *entry);
void c3iw_mr_put(struct c3iw_mr *mr);

struct ib_mr *c3iw_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
			       C3IW_DMAH_AND_UDATA *udata);
struct ib_mr *c3iw_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *c3iw_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages);
int c3iw_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents, unsigned int *offset);
int c3iw_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

#endif
