// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The life of the module and of each device.
 *
 * cxgb3 adds and removes adapters under its own mutex and often under RTNL,
 * which ib_core's clients take. So those calls only start and stop our use of
 * the card. All dealings with ib_core run later, on one ordered queue.
 */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "cxgb3/cm/cm.h"
#include "cxgb3/device.h"
#include "cxgb3/params.h"
#include "cxgb3/qp.h"

struct workqueue_struct *c3iw_work_queue;

static struct workqueue_struct *life_cycle_queue;
/* Both are confined to that queue. */
static LIST_HEAD(registered_devices);
static bool unloading;

static struct c3iw_dev *adapter_to_dev(struct t3_adapter *adapter)
{
	return container_of(adapter, struct c3iw_dev, adapter);
}

struct c3iw_cm *c3iw_cm_of(struct ib_device *ibdev)
{
	return to_c3iw_dev(ibdev)->cm;
}

/*
 * Flushing gives buffers back while the card may still run: after a PCI error,
 * or if it was given up. Only a process's pages can be held back from then on.
 */
static bool must_cut_off(struct c3iw_dev *dev)
{
	return dev->failed || (READ_ONCE(dev->adapter.hung) && c3iw_has_kernel_connection(dev));
}

/* Ends all use of the card, without waiting for it. */
static void stop_device(struct c3iw_dev *dev)
{
	mutex_lock(&dev->stop_lock);
	if (!dev->stopped) {
		dev->stopped = true;
		t3_adapter_kill(&dev->adapter);
		if (must_cut_off(dev))
			t3_adapter_cut_off(&dev->adapter);
		t3_ctrl_qp_fail(&dev->ctrl);
		c3iw_cm_stop(dev->cm);
	}
	mutex_unlock(&dev->stop_lock);
}

static void unregister_device(struct c3iw_dev *dev)
{
	if (!dev->registered)
		return;
	dev->registered = false;
	list_del(&dev->link);
	debugfs_remove_recursive(dev->debugfs);
	c3iw_cm_refuse(dev->cm);
	c3iw_unregister_device(dev);
}

static void register_work(struct work_struct *work)
{
	struct c3iw_dev *dev = container_of(work, struct c3iw_dev, register_work);
	int ret;

	if (unloading || t3_adapter_dead(&dev->adapter))
		return;
	ret = c3iw_register_device(dev);
	if (ret) {
		pci_err(dev->adapter.pdev, "no RDMA: registration failed: %pe\n", ERR_PTR(ret));
		return;
	}
	dev->registered = true;
	list_add_tail(&dev->link, &registered_devices);
	c3iw_debugfs_add(dev);
	ibdev_info(&dev->ibdev, "Chelsio T3%c RNIC at %s\n", dev->adapter.revision,
		   pci_name(dev->adapter.pdev));
}

static void remove_work(struct work_struct *work)
{
	struct c3iw_dev *dev = container_of(work, struct c3iw_dev, remove_work);

	cancel_delayed_work_sync(&dev->unpause_work);
	flush_work(&dev->hang_work);
	if (dev->failed)
		c3iw_raise_device_fatal(dev);
	unregister_device(dev);
	c3iw_cm_destroy(dev->cm);
	t3_ctrl_qp_destroy(&dev->ctrl);
	c3iw_resources_destroy(dev);
	t3_adapter_close(&dev->adapter);
	ib_dealloc_device(&dev->ibdev);
}

static void hang_work(struct work_struct *work)
{
	struct c3iw_dev *dev = container_of(work, struct c3iw_dev, hang_work);

	stop_device(dev);
	c3iw_raise_device_fatal(dev);
}

/* Not on the life-cycle queue, which may be waiting for this very card. */
static void on_hang(struct t3_adapter *adapter)
{
	queue_work(c3iw_work_queue, &adapter_to_dev(adapter)->hang_work);
}

static int start_device(struct c3iw_dev *dev)
{
	int ret;

	ret = c3iw_resources_create(dev);
	if (ret)
		return ret;
	ret = t3_ctrl_qp_create(&dev->ctrl, &dev->adapter);
	if (ret)
		goto destroy_resources;
	dev->cm = c3iw_cm_create(&dev->ibdev, &dev->adapter);
	if (IS_ERR(dev->cm)) {
		ret = PTR_ERR(dev->cm);
		goto destroy_ctrl_qp;
	}
	ret = t3_ctrl_qp_start(&dev->ctrl);
	if (ret)
		goto destroy_cm;
	return 0;

destroy_cm:
	stop_device(dev);
	c3iw_cm_destroy(dev->cm);
destroy_ctrl_qp:
	t3_ctrl_qp_destroy(&dev->ctrl);
destroy_resources:
	c3iw_resources_destroy(dev);
	return ret;
}

static void add_adapter(struct t3cdev *tdev)
{
	struct c3iw_dev *dev = ib_alloc_device(c3iw_dev, ibdev);
	int ret;

	if (!dev) {
		pr_err("no RDMA: out of memory\n");
		return;
	}
	mutex_init(&dev->stop_lock);
	INIT_DELAYED_WORK(&dev->unpause_work, c3iw_unpause_work);
	INIT_WORK(&dev->hang_work, hang_work);
	INIT_WORK(&dev->register_work, register_work);
	INIT_WORK(&dev->remove_work, remove_work);
	dev->long_fast_reg = READ_ONCE(c3iw_long_fast_reg);
	dev->adapter.on_hang = on_hang;

	if (t3_adapter_open(&dev->adapter, tdev))
		goto free_device;
	ret = start_device(dev);
	if (ret) {
		/* cxgb3 has not finished starting, and will call again. */
		if (ret != -EAGAIN)
			pci_err(dev->adapter.pdev, "no RDMA: start-up failed: %pe\n",
				ERR_PTR(ret));
		goto close_adapter;
	}
	t3_adapter_publish(&dev->adapter);
	queue_work(life_cycle_queue, &dev->register_work);
	return;

close_adapter:
	t3_adapter_close(&dev->adapter);
free_device:
	ib_dealloc_device(&dev->ibdev);
}

static void remove_adapter(struct t3_adapter *adapter)
{
	struct c3iw_dev *dev = adapter_to_dev(adapter);

	stop_device(dev);
	t3_adapter_withdraw(adapter);
	queue_work(life_cycle_queue, &dev->remove_work);
}

static void adapter_event(struct t3_adapter *adapter, enum t3_event event)
{
	struct c3iw_dev *dev = adapter_to_dev(adapter);

	if (event == T3_EVENT_FATAL) {
		dev->failed = true;
		stop_device(dev);
	} else {
		c3iw_doorbell_event(dev, event);
	}
}

static void adapter_notify(struct t3_adapter *adapter, u32 cqid, const struct t3_cqe *cqe)
{
	c3iw_notify(adapter_to_dev(adapter), cqid, cqe);
}

static const struct t3_client_ops client_ops = {
	.add = add_adapter,
	.remove = remove_adapter,
	.event = adapter_event,
	.notify = adapter_notify,
};

/* While the cards still listen, leave them with no connection and no STag. */
static void retire_devices(struct work_struct *work)
{
	struct c3iw_dev *dev, *next;

	unloading = true;
	list_for_each_entry_safe(dev, next, &registered_devices, link) {
		unregister_device(dev);
		c3iw_cm_drain(dev->cm);
		t3_ctrl_qp_stop(&dev->ctrl);
	}
}

static DECLARE_WORK(retire_work, retire_devices);

static int __init c3iw_init(void)
{
	int ret = -ENOMEM;

	life_cycle_queue = alloc_ordered_workqueue("iw_cxgb3_dev", 0);
	if (!life_cycle_queue)
		return -ENOMEM;
	c3iw_work_queue = alloc_workqueue("iw_cxgb3", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!c3iw_work_queue)
		goto destroy_life_cycle_queue;
	ret = c3iw_cm_module_init();
	if (ret)
		goto destroy_work_queue;
	c3iw_debugfs_init();
	t3_client_register(&client_ops);
	/* Adapters that are up have their devices when loading returns. */
	flush_workqueue(life_cycle_queue);
	return 0;

destroy_work_queue:
	destroy_workqueue(c3iw_work_queue);
destroy_life_cycle_queue:
	destroy_workqueue(life_cycle_queue);
	return ret;
}

static void __exit c3iw_exit(void)
{
	queue_work(life_cycle_queue, &retire_work);
	flush_work(&retire_work);
	t3_client_unregister();
	destroy_workqueue(life_cycle_queue);
	c3iw_debugfs_exit();
	c3iw_cm_module_exit();
	destroy_workqueue(c3iw_work_queue);
}

module_init(c3iw_init);
module_exit(c3iw_exit);

MODULE_DESCRIPTION("Chelsio T3 iWARP driver");
MODULE_LICENSE("Dual BSD/GPL");
