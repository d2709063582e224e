// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protection, thread and parent domains, and memory regions. */
#include <stdlib.h>

#include "provider.h"

struct ibv_pd *c3iw_alloc_pd(struct ibv_context *context)
{
	struct c3iw_pd *pd = calloc(1, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp resp;
	struct ibv_alloc_pd cmd;

	if (!pd)
		return NULL;
	if (ibv_cmd_alloc_pd(context, &pd->ibpd, &cmd, sizeof(cmd), &resp, sizeof(resp))) {
		free(pd);
		return NULL;
	}
	return &pd->ibpd;
}

int c3iw_dealloc_pd(struct ibv_pd *ibpd)
{
	struct c3iw_pd *pd = to_c3iw_pd(ibpd);

	if (pd->users)
		return EBUSY;
	if (pd->inner) {
		pd->inner->users--;
		if (pd->td)
			pd->td->users--;
	} else {
		int ret = ibv_cmd_dealloc_pd(ibpd);

		if (ret)
			return ret;
	}
	free(pd);
	return 0;
}

struct ibv_td *c3iw_alloc_td(struct ibv_context *context, struct ibv_td_init_attr *attr)
{
	struct c3iw_td *td;

	if (attr->comp_mask) {
		errno = EOPNOTSUPP;
		return NULL;
	}
	td = calloc(1, sizeof(*td));
	if (!td)
		return NULL;
	td->ibtd.context = context;
	return &td->ibtd;
}

int c3iw_dealloc_td(struct ibv_td *ibtd)
{
	struct c3iw_td *td = container_of(ibtd, struct c3iw_td, ibtd);

	if (td->users)
		return EBUSY;
	free(td);
	return 0;
}

struct ibv_pd *c3iw_alloc_parent_domain(struct ibv_context *context,
					struct ibv_parent_domain_init_attr *attr)
{
	struct c3iw_pd *pd;

	if (ibv_check_alloc_parent_domain(attr))
		return NULL;
	/* The kernel allocates the rings, so custom allocators have no use. */
	if (attr->comp_mask) {
		errno = EOPNOTSUPP;
		return NULL;
	}
	pd = calloc(1, sizeof(*pd));
	if (!pd)
		return NULL;
	pd->inner = to_c3iw_pd(attr->pd);
	pd->inner->users++;
	if (attr->td) {
		pd->td = container_of(attr->td, struct c3iw_td, ibtd);
		pd->td->users++;
	}
	ibv_initialize_parent_domain(&pd->ibpd, attr->pd);
	return &pd->ibpd;
}

struct ibv_mr *c3iw_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	struct ib_uverbs_reg_mr_resp resp;
	struct ibv_reg_mr cmd;

	if (!mr)
		return NULL;
	if (ibv_cmd_reg_mr(pd, addr, length, iova, access, mr, &cmd, sizeof(cmd), &resp,
			   sizeof(resp))) {
		free(mr);
		return NULL;
	}
	return &mr->ibv_mr;
}

int c3iw_dereg_mr(struct verbs_mr *mr)
{
	int ret = ibv_cmd_dereg_mr(mr);

	if (!ret)
		free(mr);
	return ret;
}
