// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/random.h>
#include <rdma/ib_umem.h>

#include "cxgb3/context.h"
#include "cxgb3/mr.h"

#define SUPPORTED_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
				 IB_ACCESS_REMOTE_READ | IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)
/* These grant nothing here, but programs written for other cards set them. */
#define IGNORED_ACCESS		(IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_MW_BIND)
/* A shorter region's list fits the smallest allocation anyway. */
#define LARGE_PAGES_FROM	(32 * PAGE_SIZE)

u8 c3iw_card_access(int access)
{
	return T3_ACCESS_LOCAL_READ |
	       (access & IB_ACCESS_LOCAL_WRITE ? T3_ACCESS_LOCAL_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_READ ? T3_ACCESS_REMOTE_READ : 0) |
	       (access & IB_ACCESS_REMOTE_WRITE ? T3_ACCESS_REMOTE_WRITE : 0);
}

struct t3_mem_range c3iw_tpt_range(const struct c3iw_mr *mr, const struct t3_tpt_entry *entry)
{
	struct t3_mem_range range = {
		.address = to_c3iw_dev(mr->ibmr.device)->adapter.tpt.base +
			   mr->index * sizeof(*entry),
		.length = sizeof(*entry),
		.data = entry,
	};

	return range;
}

static void free_mr(struct kref *ref)
{
	kfree(container_of(ref, struct c3iw_mr, ref));
}

void c3iw_mr_put(struct c3iw_mr *mr)
{
	kref_put(&mr->ref, free_mr);
}

static struct c3iw_mr *new_mr(struct ib_pd *ibpd, u32 room_for_pages)
{
	struct c3iw_mr *mr = kzalloc(struct_size(mr, pages, room_for_pages), GFP_KERNEL);

	if (!mr)
		return NULL;
	kref_init(&mr->ref);
	spin_lock_init(&mr->lock);
	mr->ibmr.device = ibpd->device;
	mr->ibmr.pd = ibpd;
	mr->home.pdid = to_c3iw_pd(ibpd)->pdid;
	return mr;
}

/* Indices are reused as late as possible, and never with the key they had. */
static int assign_stag(struct c3iw_dev *dev, struct c3iw_mr *mr, u32 pbl_entries)
{
	u8 *key;

	mr->home.pbl_index = c3iw_pbl_index(dev, mr->pbl);
	mr->home.pbl_entries = pbl_entries;
	if (xa_alloc_cyclic_irq(&dev->mrs, &mr->index, mr, XA_LIMIT(1, dev->max_stag_index),
				&dev->next_stag_index, GFP_KERNEL) < 0)
		return -ENOMEM;
	key = &dev->stag_keys[mr->index];
	*key += 1 + get_random_u32() % U8_MAX;
	mr->ibmr.lkey = FIELD_PREP(T3_STAG_INDEX, mr->index) | *key;
	mr->ibmr.rkey = mr->ibmr.lkey;
	return 0;
}

/* The card must not be able to reach the region through its STag any more. */
static void release_mr(struct c3iw_dev *dev, struct c3iw_mr *mr)
{
	if (mr->pbl && mr->umem && mr->umem->writable)
		c3iw_pbl_retire(to_c3iw_pd(mr->ibmr.pd), mr->pbl);
	else
		c3iw_pbl_free(dev, mr->pbl);
	if (mr->index) {
		dev->stag_keys[mr->index] = FIELD_GET(T3_STAG_KEY, mr->ibmr.lkey);
		xa_erase_irq(&dev->mrs, mr->index);
	}
	/* A hung card may wake up, so what it could write stays pinned. */
	if (!mr->index || !READ_ONCE(dev->adapter.hung))
		ib_umem_release(mr->umem);
	c3iw_mr_put(mr);
}

static int choose_pages(struct c3iw_mr *mr)
{
	struct c3iw_pd *pd = to_c3iw_pd(mr->ibmr.pd);
	struct t3_mapping *mapping = &mr->mapping;
	unsigned long sizes = C3IW_PAGE_SIZES & PAGE_MASK;
	unsigned long size;

	if (mapping->length < LARGE_PAGES_FROM)
		sizes = PAGE_SIZE;
	else if (mr->umem->writable)
		sizes = c3iw_writable_page_sizes(pd);
	size = ib_umem_find_best_pgsz(mr->umem, sizes, mapping->start);
	if (!size)
		return -EINVAL;
	mapping->page_shift = ilog2(size);
	mapping->num_pages = ib_umem_num_dma_blocks(mr->umem, size);

	if (mr->umem->writable)
		mr->pbl = c3iw_pbl_alloc_writable(pd, mapping->num_pages, size > PAGE_SIZE);
	else
		mr->pbl = c3iw_pbl_alloc(to_c3iw_dev(mr->ibmr.device), mapping->num_pages);
	return mr->pbl ? 0 : -ENOMEM;
}

static int write_user_mr(struct c3iw_dev *dev, struct c3iw_mr *mr)
{
	u32 count = mr->mapping.num_pages;
	u32 padded = round_up(count, T3_MEM_UNIT / sizeof(__be64));
	struct t3_mem_range list = { mr->pbl->address, padded * sizeof(__be64) };
	struct t3_tpt_entry entry;
	struct t3_mem_range tpt = c3iw_tpt_range(mr, &entry);
	struct ib_block_iter block;
	__be64 *pages;
	u32 i = 0;
	int ret;

	pages = kvmalloc(list.length, GFP_KERNEL);
	if (!pages)
		return -ENOMEM;
	rdma_umem_for_each_dma_block(mr->umem, &block, BIT(mr->mapping.page_shift))
		if (i < count)
			pages[i++] = cpu_to_be64(rdma_block_iter_dma_address(&block));
	/* A stale receive may name the padding of a reused list. */
	while (i < padded)
		pages[i++] = cpu_to_be64(dev->sink.dma);
	list.data = pages;

	mr->mapping.stag = mr->ibmr.lkey;
	t3_build_tpt(&entry, &mr->home, &mr->mapping);
	ret = t3_ctrl_qp_write(&dev->ctrl, &list, &tpt);
	kvfree(pages);
	return ret;
}

struct ib_mr *c3iw_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
			       C3IW_DMAH_AND_UDATA *udata)
{
	struct c3iw_dev *dev = to_c3iw_dev(ibpd->device);
	struct ib_umem *umem;
	struct c3iw_mr *mr;
	int ret;

	if (C3IW_REG_MR_HAS_DMAH || access & ~(SUPPORTED_ACCESS | IGNORED_ACCESS))
		return ERR_PTR(-EOPNOTSUPP);
	if (!length || length > T3_MAX_LENGTH || iova + length < iova)
		return ERR_PTR(-EINVAL);
	if (t3_adapter_dead(&dev->adapter))
		return ERR_PTR(-ENODEV);
	ret = c3iw_check_request(udata, 0);
	if (ret)
		return ERR_PTR(ret);

	umem = ib_umem_get_va(ibpd->device, start, length, access & ~IGNORED_ACCESS);
	if (IS_ERR(umem))
		return ERR_CAST(umem);
	mr = new_mr(ibpd, 0);
	if (!mr) {
		ib_umem_release(umem);
		return ERR_PTR(-ENOMEM);
	}
	mr->umem = umem;
	mr->mapping.start = iova;
	mr->mapping.length = length;
	mr->mapping.access = c3iw_card_access(access);

	ret = choose_pages(mr) ?: assign_stag(dev, mr, mr->mapping.num_pages) ?:
	      write_user_mr(dev, mr);
	if (ret) {
		release_mr(dev, mr);
		return ERR_PTR(ret);
	}
	mr->ibmr.page_size = BIT(mr->mapping.page_shift);
	return &mr->ibmr;
}

/* STag 0 reaches all memory, for local use only. No region can. */
struct ib_mr *c3iw_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct c3iw_mr *mr;

	if (access & ~IB_ACCESS_LOCAL_WRITE)
		return ERR_PTR(-EOPNOTSUPP);
	mr = new_mr(ibpd, 0);
	return mr ? &mr->ibmr : ERR_PTR(-ENOMEM);
}

struct ib_mr *c3iw_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	struct c3iw_dev *dev = to_c3iw_dev(ibpd->device);
	struct t3_tpt_entry entry;
	struct t3_mem_range tpt;
	struct c3iw_mr *mr;
	int ret;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > c3iw_max_fast_reg_pages(dev))
		return ERR_PTR(-EINVAL);
	mr = new_mr(ibpd, max_pages);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->pbl = c3iw_pbl_alloc(dev, max_pages);
	ret = mr->pbl ? assign_stag(dev, mr, max_pages) : -ENOMEM;
	if (ret)
		goto release;

	t3_build_tpt_invalid(&entry, &mr->home, mr->ibmr.lkey);
	tpt = c3iw_tpt_range(mr, &entry);
	ret = t3_ctrl_qp_write(&dev->ctrl, &tpt, NULL);
	if (ret)
		goto release;
	return &mr->ibmr;

release:
	release_mr(dev, mr);
	return ERR_PTR(ret);
}

static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct c3iw_mr *mr = to_c3iw_mr(ibmr);

	if (mr->num_pages == mr->home.pbl_entries)
		return -ENOMEM;
	mr->pages[mr->num_pages++] = cpu_to_be64(address);
	return 0;
}

int c3iw_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents, unsigned int *offset)
{
	struct c3iw_mr *mr = to_c3iw_mr(ibmr);

	if (mr->umem || !is_power_of_2(ibmr->page_size) || !(ibmr->page_size & C3IW_PAGE_SIZES))
		return -EINVAL;
	mr->num_pages = 0;
	return ib_sg_to_pages(ibmr, sg, nents, offset, add_page);
}

int c3iw_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	static const struct t3_tpt_entry free_entry;
	struct c3iw_dev *dev = to_c3iw_dev(ibmr->device);
	struct c3iw_mr *mr = to_c3iw_mr(ibmr);

	/* A long registration is now either ahead of our write, or never made. */
	spin_lock_irq(&mr->lock);
	mr->deregistered = true;
	spin_unlock_irq(&mr->lock);
	if (mr->index) {
		struct t3_mem_range tpt = c3iw_tpt_range(mr, &free_entry);

		/* This fails only on a dead card. */
		t3_ctrl_qp_write(&dev->ctrl, &tpt, NULL);
	}
	release_mr(dev, mr);
	return 0;
}
