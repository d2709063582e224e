/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel's structures, each behind the standard command that carries it. */
#ifndef LIBCXGB3_ABI_H
#define LIBCXGB3_ABI_H

#include <infiniband/kern-abi.h>

#include "include/iw_cxgb3-abi.h"

struct c3iw_get_context_cmd {
	IBV_ABI_REQ(IB_USER_VERBS_CMD_GET_CONTEXT) ibv_cmd;
	struct c3iw_request request;
};

struct c3iw_get_context_cmd_reply {
	IBV_KABI_RESP(IB_USER_VERBS_CMD_GET_CONTEXT) ibv_resp;
	struct c3iw_context_resp resp;
};

struct c3iw_create_cq_cmd {
	IBV_ABI_REQ(IB_USER_VERBS_CMD_CREATE_CQ) ibv_cmd;
	struct c3iw_request request;
};

struct c3iw_create_cq_cmd_reply {
	IBV_KABI_RESP(IB_USER_VERBS_CMD_CREATE_CQ) ibv_resp;
	struct c3iw_create_cq_resp resp;
};

struct c3iw_create_qp_cmd {
	IBV_ABI_REQ(IB_USER_VERBS_CMD_CREATE_QP) ibv_cmd;
	struct c3iw_request request;
};

struct c3iw_create_qp_cmd_reply {
	IBV_KABI_RESP(IB_USER_VERBS_CMD_CREATE_QP) ibv_resp;
	struct c3iw_create_qp_resp resp;
};

#endif
