// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* /sys/kernel/debug/iw_cxgb3/<PCI address>/ */
#include <linux/debugfs.h>
#include <linux/genalloc.h>

#include "cxgb3/qp.h"

static struct dentry *root;

static unsigned int count_entries(struct xarray *xarray)
{
	unsigned int count = 0;
	unsigned long index;
	void *entry;

	xa_for_each(xarray, index, entry)
		count++;
	return count;
}

static size_t pool_used(struct gen_pool *pool)
{
	return gen_pool_size(pool) - gen_pool_avail(pool);
}

static int resources_show(struct seq_file *seq, void *unused)
{
	struct c3iw_dev *dev = seq->private;

	seq_printf(seq, "pds %d\n", atomic_read(&dev->num_pds));
	seq_printf(seq, "cqs %u\n", count_entries(&dev->cqs));
	seq_printf(seq, "qps %u\n", count_entries(&dev->qps));
	seq_printf(seq, "qp_groups %d\n", atomic_read(&dev->num_qpid_groups));
	seq_printf(seq, "stags %u\n", count_entries(&dev->mrs));
	seq_printf(seq, "pbl_bytes %zu\n", pool_used(dev->pbl_pool));
	seq_printf(seq, "rqt_bytes %zu\n", pool_used(dev->rqt_pool));
	c3iw_cm_show_resources(dev->cm, seq);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(resources);

static int stag_show(struct seq_file *seq, void *unused)
{
	struct c3iw_dev *dev = seq->private;

	return c3iw_dump_stag(seq, dev, READ_ONCE(dev->selected));
}
DEFINE_SHOW_ATTRIBUTE(stag);

static int qp_show(struct seq_file *seq, void *unused)
{
	struct c3iw_dev *dev = seq->private;

	return c3iw_dump_qp(seq, dev, READ_ONCE(dev->selected));
}
DEFINE_SHOW_ATTRIBUTE(qp);

static int cq_show(struct seq_file *seq, void *unused)
{
	struct c3iw_dev *dev = seq->private;

	return c3iw_dump_cq(seq, dev, READ_ONCE(dev->selected));
}
DEFINE_SHOW_ATTRIBUTE(cq);

void c3iw_debugfs_add(struct c3iw_dev *dev)
{
	dev->debugfs = debugfs_create_dir(pci_name(dev->adapter.pdev), root);
	debugfs_create_file("resources", 0400, dev->debugfs, dev, &resources_fops);
	debugfs_create_u32("select", 0600, dev->debugfs, &dev->selected);
	debugfs_create_file("stag", 0400, dev->debugfs, dev, &stag_fops);
	debugfs_create_file("qp", 0400, dev->debugfs, dev, &qp_fops);
	debugfs_create_file("cq", 0400, dev->debugfs, dev, &cq_fops);
}

void c3iw_debugfs_init(void)
{
	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void c3iw_debugfs_exit(void)
{
	debugfs_remove_recursive(root);
}
