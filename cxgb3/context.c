// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/cc_platform.h>

#include "cxgb3/context.h"

static_assert(T3_MAX_QPIDS == C3IW_QP_NUMBERS);

int c3iw_check_request(struct ib_udata *udata, size_t response_size)
{
	int zeroed;

	if (!udata)
		return 0;
	if (udata->outlen < response_size)
		return -EINVAL;
	/* Nothing in struct c3iw_request has a meaning yet. */
	zeroed = check_zeroed_user(udata->inbuf, udata->inlen);
	if (zeroed < 0)
		return zeroed;
	return zeroed ? 0 : -EOPNOTSUPP;
}

int c3iw_respond(struct ib_udata *udata, void *response, size_t size)
{
	/* A newer provider reads the fields that we do not know as zero. */
	if (clear_user(udata->outbuf + size, udata->outlen - size))
		return -EFAULT;
	return ib_copy_to_udata(udata, response, size);
}

int c3iw_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct c3iw_dev *dev = to_c3iw_dev(ibcontext->device);
	struct c3iw_context_resp resp = {
		.qps_per_group = t3_qps_per_doorbell_page(&dev->adapter),
	};

	if (t3_adapter_dead(&dev->adapter))
		return -ENODEV;
	/* rdma_user_mmap_io() would map our pages unencrypted. */
	if (cc_platform_has(CC_ATTR_MEM_ENCRYPT)) {
		ibdev_err_ratelimited(&dev->ibdev, "programs cannot use it with encrypted memory\n");
		return -EOPNOTSUPP;
	}
	c3iw_qpid_pool_init(&to_c3iw_context(ibcontext)->qpids, dev, ibcontext);
	return c3iw_check_request(udata, sizeof(resp)) ?: c3iw_respond(udata, &resp, sizeof(resp));
}

void c3iw_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	c3iw_qpid_pool_destroy(&to_c3iw_context(ibcontext)->qpids);
}

/* Its presence lets the core revoke our mappings instead of waiting for them. */
void c3iw_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}
