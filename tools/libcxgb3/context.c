// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finding the device, and opening it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compat.h"
#include "provider.h"

#include <infiniband/cmd_ioctl.h>

void *c3iw_map(struct ibv_context *context, u64 key, size_t size, int protection)
{
	void *mapping = mmap(NULL, size, protection, MAP_SHARED, context->cmd_fd, (off_t)key);

	return mapping == MAP_FAILED ? NULL : mapping;
}

void c3iw_unmap(const void *mapping, size_t size)
{
	if (mapping)
		munmap((void *)mapping, size);
}

int c3iw_report(struct ibv_context *context, u16 method, u32 handle, u64 value)
{
	u16 object = method == C3IW_METHOD_CQ_REPORT ? UVERBS_OBJECT_CQ : UVERBS_OBJECT_QP;

	DECLARE_COMMAND_BUFFER(cmd, object, method, 2);

	fill_attr_in_obj(cmd, C3IW_ATTR_REPORT_HANDLE, handle);
	fill_attr_const_in(cmd, C3IW_ATTR_REPORT_VALUE, value);
	return execute_ioctl(context, cmd);
}

static int query_device(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct ib_uverbs_ex_query_device_resp resp;
	size_t resp_size = sizeof(resp);
	int ret;

	ret = ibv_cmd_query_device_any(context, input, attr, attr_size, &resp, &resp_size);
	if (ret)
		return ret;
	snprintf(attr->orig_attr.fw_ver, sizeof(attr->orig_attr.fw_ver), "%u.%u.%u",
		 (u16)(resp.base.fw_ver >> 32), (u16)(resp.base.fw_ver >> 16),
		 (u16)resp.base.fw_ver);
	return 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr)
{
	struct ibv_query_port cmd;

	return ibv_cmd_query_port(context, port, attr, &cmd, sizeof(cmd));
}

static void free_context(struct ibv_context *ibcontext)
{
	struct c3iw_context *context = to_c3iw_context(ibcontext);
	u32 i;

	for (i = 0; context->groups && i < T3_MAX_QPIDS / context->qps_per_group; i++) {
		c3iw_unmap(context->groups[i].doorbell, context->page_size);
		c3iw_unmap(context->groups[i].status,
			   context->qps_per_group * sizeof(struct c3iw_qp_status));
	}
	free(context->groups);
	free(context->wqs);
	pthread_mutex_destroy(&context->lock);
	verbs_uninit_context(&context->verbs);
	free(context);
}

static const struct verbs_context_ops context_ops = {
	.alloc_parent_domain = c3iw_alloc_parent_domain,
	.alloc_pd = c3iw_alloc_pd,
	.alloc_td = c3iw_alloc_td,
	.create_cq = c3iw_create_cq,
	.create_cq_ex = c3iw_create_cq_ex,
	.create_qp = c3iw_create_qp,
	.create_qp_ex = c3iw_create_qp_ex,
	.dealloc_pd = c3iw_dealloc_pd,
	.dealloc_td = c3iw_dealloc_td,
	.dereg_mr = c3iw_dereg_mr,
	.destroy_cq = c3iw_destroy_cq,
	.destroy_qp = c3iw_destroy_qp,
	.free_context = free_context,
	.modify_qp = c3iw_modify_qp,
	.poll_cq = c3iw_poll_cq,
	.post_recv = c3iw_post_recv,
	.post_send = c3iw_post_send,
	.query_device_ex = query_device,
	.query_port = query_port,
	.query_qp = c3iw_query_qp,
	.reg_mr = c3iw_reg_mr,
	.req_notify_cq = c3iw_req_notify_cq,
};

static int open_context(struct c3iw_context *context)
{
	struct c3iw_get_context_cmd_reply reply = {};
	struct c3iw_get_context_cmd cmd = {};
	int ret;

	ret = c3iw_cmd_get_context(&context->verbs, &cmd.ibv_cmd, sizeof(cmd), &reply.ibv_resp,
				   sizeof(reply));
	if (ret)
		return ret;
	context->qps_per_group = reply.resp.qps_per_group;
	context->page_size = sysconf(_SC_PAGESIZE);
	context->groups = calloc(T3_MAX_QPIDS / context->qps_per_group, sizeof(*context->groups));
	context->wqs = calloc(T3_MAX_QPIDS, sizeof(struct t3_wq *));
	return context->groups && context->wqs ? 0 : ENOMEM;
}

static struct verbs_context *alloc_context(struct ibv_device *device, int fd, void *private_data)
{
	struct c3iw_context *context = NULL;
	int ret;

	context = verbs_init_and_alloc_context(device, fd, context, verbs, RDMA_DRIVER_CXGB3);
	if (!context)
		return NULL;
	pthread_mutex_init(&context->lock, NULL);
	ret = open_context(context);
	if (ret) {
		free_context(&context->verbs.context);
		errno = ret;
		return NULL;
	}
	verbs_set_ops(&context->verbs, &context_ops);
	return &context->verbs;
}

static struct verbs_device *alloc_device(struct verbs_sysfs_dev *sysfs)
{
	return calloc(1, sizeof(struct verbs_device));
}

static void free_device(struct verbs_device *device)
{
	free(device);
}

static const struct verbs_match_ent match_table[] = {
	VERBS_DRIVER_ID(RDMA_DRIVER_CXGB3),
	{},
};

static const struct verbs_device_ops device_ops = {
	.name = "cxgb3",
	.match_min_abi_version = C3IW_ABI_VERSION,
	.match_max_abi_version = C3IW_ABI_VERSION,
	.match_table = match_table,
	.alloc_device = alloc_device,
	.uninit_device = free_device,
	.alloc_context = alloc_context,
};

PROVIDER_DRIVER(cxgb3, device_ops);
