// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "cxgb3/device.h"
#include "cxgb3/mapping.h"

/* A ring is pinned on a process's behalf, just as a region is. */
static int charge(struct c3iw_buffer *buffer)
{
	u64 pinned;

	buffer->payer = current->mm;
	mmgrab(buffer->payer);
	pinned = atomic64_add_return(PHYS_PFN(buffer->memory.size), &buffer->payer->pinned_vm);
	if (pinned > rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT && !capable(CAP_IPC_LOCK))
		return -ENOMEM;
	return 0;
}

static void refund(struct c3iw_buffer *buffer)
{
	atomic64_sub(PHYS_PFN(buffer->memory.size), &buffer->payer->pinned_vm);
	mmdrop(buffer->payer);
}

static void free_buffer(struct kref *ref)
{
	struct c3iw_buffer *buffer = container_of(ref, struct c3iw_buffer, ref);
	struct t3_ring *memory = &buffer->memory;

	if (buffer->kind == C3IW_BUFFER_RING && memory->cpu)
		t3_ring_free(&buffer->dev->adapter, memory);
	else if (memory->cpu)
		free_pages_exact(memory->cpu, memory->size);
	if (buffer->payer)
		refund(buffer);
	if (buffer->group)
		c3iw_qpid_free(buffer->group, buffer->qpid);
	kfree(buffer);
}

void c3iw_mmap_free(struct rdma_user_mmap_entry *entry)
{
	kref_put(&container_of(entry, struct c3iw_buffer, entry)->ref, free_buffer);
}

void c3iw_buffer_release(struct c3iw_buffer *buffer)
{
	if (!buffer)
		return;
	if (buffer->offered)
		rdma_user_mmap_entry_remove(&buffer->entry);
	kref_put(&buffer->ref, free_buffer);
}

static struct c3iw_buffer *new_buffer(struct c3iw_dev *dev, enum c3iw_buffer_kind kind,
				      size_t size)
{
	struct c3iw_buffer *buffer = kzalloc(sizeof(*buffer), GFP_KERNEL);

	if (!buffer)
		return NULL;
	kref_init(&buffer->ref);
	buffer->dev = dev;
	buffer->kind = kind;
	buffer->memory.size = PAGE_ALIGN(size);
	return buffer;
}

static int offer(struct c3iw_buffer *buffer, struct ib_ucontext *context)
{
	int ret = rdma_user_mmap_entry_insert(context, &buffer->entry, buffer->memory.size);

	if (ret)
		return ret;
	kref_get(&buffer->ref);
	buffer->offered = true;
	return 0;
}

static int allocate(struct c3iw_buffer *buffer, bool mappable)
{
	struct t3_adapter *adapter = &buffer->dev->adapter;
	struct t3_ring *memory = &buffer->memory;

	if (buffer->kind == C3IW_BUFFER_RING && !mappable)
		return t3_ring_alloc(adapter, memory, memory->size);
	if (buffer->kind == C3IW_BUFFER_RING)
		return charge(buffer) ?: t3_ring_alloc(adapter, memory, memory->size) ?:
		       t3_ring_pfn(adapter, memory, &buffer->pfn);

	memory->cpu = alloc_pages_exact(memory->size, GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!memory->cpu)
		return -ENOMEM;
	buffer->pfn = page_to_pfn(virt_to_page(memory->cpu));
	return 0;
}

struct c3iw_buffer *c3iw_buffer_create(struct c3iw_dev *dev, struct ib_ucontext *context,
				       enum c3iw_buffer_kind kind, size_t size)
{
	struct c3iw_buffer *buffer = new_buffer(dev, kind, size);

	if (buffer && (allocate(buffer, context) || (context && offer(buffer, context)))) {
		c3iw_buffer_release(buffer);
		return NULL;
	}
	return buffer;
}

struct c3iw_buffer *c3iw_doorbell_create(struct c3iw_dev *dev, struct ib_ucontext *context,
					 u32 qpid)
{
	struct c3iw_buffer *buffer = new_buffer(dev, C3IW_BUFFER_DOORBELL, PAGE_SIZE);

	if (!buffer)
		return NULL;
	buffer->pfn = t3_doorbell_pfn(&dev->adapter, qpid);
	if (offer(buffer, context)) {
		c3iw_buffer_release(buffer);
		return NULL;
	}
	return buffer;
}

static int map(struct ib_ucontext *context, struct vm_area_struct *vma,
	       struct c3iw_buffer *buffer)
{
	pgprot_t prot = vma->vm_page_prot;

	if (vma->vm_flags & VM_EXEC)
		return -EPERM;
	switch (buffer->kind) {
	case C3IW_BUFFER_RING:
		prot = t3_ring_pgprot(&buffer->dev->adapter, prot);
		break;
	case C3IW_BUFFER_CONTROL:
		break;
	case C3IW_BUFFER_STATUS:
		if (vma->vm_flags & VM_WRITE)
			return -EPERM;
		/* This also makes it read as zero once it has been revoked. */
		vm_flags_clear(vma, VM_MAYWRITE);
		break;
	case C3IW_BUFFER_DOORBELL:
		if (vma->vm_flags & VM_READ)
			return -EPERM;
		vm_flags_clear(vma, VM_MAYREAD);
		prot = pgprot_noncached(prot);
		break;
	}
	vm_flags_clear(vma, VM_MAYEXEC);
	/* A child has no use for a queue, and would keep its number taken. */
	vm_flags_set(vma, VM_DONTCOPY);
	return rdma_user_mmap_io(context, vma, buffer->pfn, buffer->memory.size, prot,
				 &buffer->entry);
}

int c3iw_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(context, vma);
	int ret;

	if (!entry)
		return -EINVAL;
	ret = map(context, vma, container_of(entry, struct c3iw_buffer, entry));
	rdma_user_mmap_entry_put(entry);
	return ret;
}
