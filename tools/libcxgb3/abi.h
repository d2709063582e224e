/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel's structures, each behind the standard command that carries it. */
#ifndef LIBCXGB3_ABI_H
#define LIBCXGB3_ABI_H

#include <infiniband/kern-abi.h>

#include "include/iw_cxgb3-abi.h"

#define C3IW_COMMAND(name, command, response)		\
	struct name {					\
		IBV_ABI_REQ(command) ibv_cmd;		\
		struct c3iw_request request;		\
	};						\
	struct name##_reply {				\
		IBV_KABI_RESP(command) ibv_resp;	\
		struct response resp;			\
	}

C3IW_COMMAND(c3iw_get_context_cmd, IB_USER_VERBS_CMD_GET_CONTEXT, c3iw_context_resp);
C3IW_COMMAND(c3iw_create_cq_cmd, IB_USER_VERBS_CMD_CREATE_CQ, c3iw_create_cq_resp);
C3IW_COMMAND(c3iw_create_qp_cmd, IB_USER_VERBS_CMD_CREATE_QP, c3iw_create_qp_resp);

#endif
