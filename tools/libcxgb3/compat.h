/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Differences between releases of rdma-core. The Makefile finds them in its headers. */
#ifndef LIBCXGB3_COMPAT_H
#define LIBCXGB3_COMPAT_H

#include <infiniband/driver.h>

static inline int c3iw_cmd_get_context(struct verbs_context *context, struct ibv_get_context *cmd,
				       size_t cmd_size, struct ib_uverbs_get_context_resp *resp,
				       size_t resp_size)
{
#ifdef HAVE_IBV_FD_ARR
	return ibv_cmd_get_context(context, cmd, cmd_size, NULL, resp, resp_size);
#else
	return ibv_cmd_get_context(context, cmd, cmd_size, resp, resp_size);
#endif
}

#endif
