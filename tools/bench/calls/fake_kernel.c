// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <infiniband/driver.h>

#include "tools/bench/calls/fake_kernel.h"
#include "tools/libcxgb3/abi.h"

#define MEMORY_BYTES	(1UL << 30)

static struct verbs_device device;
static char *memory;
static size_t memory_used;
static u32 last_qpid;
static struct c3iw_create_cq_resp last_cq;

/* Returns an mmap key. */
static u64 reserve(size_t bytes)
{
	size_t page = sysconf(_SC_PAGESIZE);
	u64 key = memory_used;

	memory_used += (bytes + page - 1) / page * page;
	if (memory_used > MEMORY_BYTES) {
		fprintf(stderr, "the fake kernel has no memory left\n");
		exit(1);
	}
	return key;
}

/* These take the place of libibverbs' functions of the same names. */

void verbs_register_driver(const struct verbs_device_ops *ops)
{
	device.ops = ops;
}

int ibv_cmd_get_context(struct verbs_context *context, struct ibv_get_context *cmd,
			size_t cmd_size, struct ib_uverbs_get_context_resp *resp, size_t resp_size)
{
	int fd = memfd_create("rings", MFD_CLOEXEC);

	context->context.cmd_fd = fd;
	if (fd < 0 || ftruncate(fd, MEMORY_BYTES))
		return errno;
	memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return errno;
	container_of(resp, struct c3iw_get_context_cmd_reply, ibv_resp)->resp.qps_per_group = 1;
	return 0;
}

int ibv_cmd_alloc_pd(struct ibv_context *context, struct ibv_pd *pd, struct ibv_alloc_pd *cmd,
		     size_t cmd_size, struct ib_uverbs_alloc_pd_resp *resp, size_t resp_size)
{
	pd->context = context;
	return 0;
}

int ibv_cmd_create_cq(struct ibv_context *context, int cqe, struct ibv_comp_channel *channel,
		      int comp_vector, struct ibv_cq *cq, struct ibv_create_cq *cmd,
		      size_t cmd_size, struct ib_uverbs_create_cq_resp *resp, size_t resp_size)
{
	last_cq.entries = t3_cq_entries(cqe);
	last_cq.ring_key = reserve(last_cq.entries * sizeof(struct t3_cqe));
	last_cq.control_key = reserve(sizeof(struct c3iw_cq_control));
	last_cq.status_key = reserve(sizeof(struct c3iw_cq_status));
	t3_cq_prepare_ring((struct t3_cqe *)(memory + last_cq.ring_key), last_cq.entries);
	((struct c3iw_cq_status *)(memory + last_cq.status_key))->epoch = 1;

	container_of(resp, struct c3iw_create_cq_cmd_reply, ibv_resp)->resp = last_cq;
	cq->context = context;
	return 0;
}

/* Its QPs are born connected. */
int ibv_cmd_create_qp_ex(struct ibv_context *context, struct verbs_qp *qp,
			 struct ibv_qp_init_attr_ex *attr, struct ibv_create_qp *cmd,
			 size_t cmd_size, struct ib_uverbs_create_qp_resp *resp, size_t resp_size)
{
	struct c3iw_create_qp_resp *ours =
		&container_of(resp, struct c3iw_create_qp_cmd_reply, ibv_resp)->resp;

	ours->slots = t3_wq_slots(attr->cap.max_send_wr, attr->cap.max_recv_wr);
	ours->ring_key = reserve(ours->slots * sizeof(struct t3_slot));
	ours->doorbell_key = reserve(sizeof(u32));
	ours->status_key = reserve(sizeof(struct c3iw_qp_status));
	((struct c3iw_qp_status *)(memory + ours->status_key))->flags =
		C3IW_QP_ALIVE | C3IW_QP_CONNECTED | C3IW_QP_MAY_READ;

	qp->qp.context = context;
	qp->qp.qp_num = ++last_qpid;
	return 0;
}

struct ibv_context *fake_open(const char *provider_path)
{
	struct ibv_context *context;

	if (!dlopen(provider_path, RTLD_NOW)) {
		fprintf(stderr, "%s\n", dlerror());
		return NULL;
	}
	if (!device.ops) {
		fprintf(stderr, "%s is not a provider for this libibverbs\n", provider_path);
		return NULL;
	}
	context = verbs_open_device(&device.device, NULL);
	if (!context)
		perror("cannot open the fake device");
	return context;
}

struct t3_cqe *fake_last_cq_ring(u32 *entries)
{
	*entries = last_cq.entries;
	return (struct t3_cqe *)(memory + last_cq.ring_key);
}
