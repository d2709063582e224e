// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Learning what an adapter is, and knowing when it is no more. */
#include <linux/pci.h>

#include "hal/adapter.h"
#include "hal/ctl.h"

#define T3_FIRMWARE_SUPPORTED	7

int t3_ctl(struct t3_adapter *adapter, unsigned int request, void *argument)
{
	int ret;

	if (!t3_adapter_enter(adapter))
		return -ENODEV;
	ret = adapter->tdev->ctl(adapter->tdev, request, argument);
	t3_adapter_leave(adapter);
	return ret;
}

struct t3_adapter *t3_adapter_of(struct t3cdev *tdev)
{
	/* Pairs with t3_adapter_publish(). */
	return smp_load_acquire(&tdev->ulp);
}

void t3_adapter_publish(struct t3_adapter *adapter)
{
	/* Pairs with t3_adapter_of(). */
	smp_store_release(&adapter->tdev->ulp, adapter);
}

void t3_adapter_withdraw(struct t3_adapter *adapter)
{
	WRITE_ONCE(adapter->tdev->ulp, NULL);
	synchronize_rcu();
}

/* @top is the last byte. */
static bool set_region(struct t3_region *region, u32 base, u32 top)
{
	region->base = base;
	region->size = top - base + 1;
	return base && top > base;
}

static int read_layout(struct t3_adapter *adapter)
{
	struct rdma_info info;
	int ret;

	ret = t3_ctl(adapter, RDMA_GET_PARAMS, &info);
	if (ret)
		return ret;
	adapter->pdev = info.pdev;
	adapter->kernel_doorbell = info.kdb_addr;
	adapter->user_doorbells = info.udbell_physbase;
	adapter->user_doorbells_size = info.udbell_len;
	if (!set_region(&adapter->tpt, info.tpt_base, info.tpt_top) ||
	    !set_region(&adapter->pbl, info.pbl_base, info.pbl_top) ||
	    !set_region(&adapter->rqt, info.rqt_base, info.rqt_top) ||
	    !is_power_of_2(info.udbell_len) || info.udbell_len < SZ_1M) {
		pci_err(info.pdev, "no RDMA: the card has no usable memory or doorbell pages\n");
		return -ENODEV;
	}
	return 0;
}

static int check_generation(struct t3_adapter *adapter)
{
	struct ch_embedded_info info = {};
	int ret;

	if (adapter->tdev->type == T3A) {
		pci_err(adapter->pdev, "no RDMA: T3A chips are not supported\n");
		return -ENODEV;
	}
	adapter->revision = adapter->tdev->type == T3B ? 'B' : 'C';
	ret = t3_ctl(adapter, GET_EMBEDDED_INFO, &info);
	if (ret)
		return ret;
	adapter->firmware = info.fw_vers;
	if (FIELD_GET(T3_FIRMWARE_MAJOR, info.fw_vers) != T3_FIRMWARE_SUPPORTED) {
		pci_err(adapter->pdev, "no RDMA: firmware has major version %lu, not %d\n",
			FIELD_GET(T3_FIRMWARE_MAJOR, info.fw_vers), T3_FIRMWARE_SUPPORTED);
		return -ENODEV;
	}
	return 0;
}

int t3_adapter_open(struct t3_adapter *adapter, struct t3cdev *tdev)
{
	struct adap_ports ports;
	unsigned int i;
	int ret;

	adapter->tdev = tdev;
	ret = read_layout(adapter) ?: check_generation(adapter) ?:
	      t3_ctl(adapter, GET_PORTS, &ports);
	if (ret)
		return ret;

	/* cxgb3 cannot let go of the PCI device while a port is held. */
	adapter->num_ports = min_t(unsigned int, ports.nports, T3_MAX_PORTS);
	for (i = 0; i < adapter->num_ports; i++) {
		adapter->port[i] = ports.lldevs[i];
		dev_hold(adapter->port[i]);
	}
	return 0;
}

void t3_adapter_close(struct t3_adapter *adapter)
{
	unsigned int i;

	for (i = 0; i < adapter->num_ports; i++)
		dev_put(adapter->port[i]);
}

void t3_adapter_kill(struct t3_adapter *adapter)
{
	WRITE_ONCE(adapter->dead, true);
	synchronize_rcu();
}

void t3_adapter_cut_off(struct t3_adapter *adapter)
{
	u16 command;

	pci_notice(adapter->pdev, "stopping the card's DMA until cxgb3 resets it\n");
	pci_clear_master(adapter->pdev);
	/* The reply cannot overtake the card's last writes. */
	pci_read_config_word(adapter->pdev, PCI_COMMAND, &command);
}

void t3_adapter_timed_out(struct t3_adapter *adapter, const char *what)
{
	if (!t3_adapter_enter(adapter))
		return;
	if (!test_and_set_bit(0, &adapter->timed_out)) {
		pci_err(adapter->pdev, "the card has not answered %s; giving up on RDMA\n", what);
		WRITE_ONCE(adapter->hung, true);
		WRITE_ONCE(adapter->dead, true);
		adapter->on_hang(adapter);
	}
	t3_adapter_leave(adapter);
}
