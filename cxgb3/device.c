// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the device says about itself, and its registration with ib_core. */
#include <net/addrconf.h>

#include "cxgb3/context.h"
#include "cxgb3/qp.h"

static u64 firmware_part(const struct c3iw_dev *dev, u32 mask)
{
	return (dev->adapter.firmware & mask) >> __ffs(mask);
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	struct c3iw_dev *dev = to_c3iw_dev(ibdev);
	struct pci_dev *pdev = dev->adapter.pdev;
	int ret = c3iw_check_request(udata, 0);

	if (ret)
		return ret;
	memset(attr, 0, sizeof(*attr));
	attr->fw_ver = firmware_part(dev, T3_FIRMWARE_MAJOR) << 32 |
		       firmware_part(dev, T3_FIRMWARE_MINOR) << 16 |
		       firmware_part(dev, T3_FIRMWARE_MICRO);
	attr->sys_image_guid = ibdev->node_guid;
	attr->vendor_id = pdev->vendor;
	attr->vendor_part_id = pdev->device;
	attr->hw_ver = dev->adapter.revision - 'A';
	attr->device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_PORT_ACTIVE_EVENT |
				 IB_DEVICE_SYS_IMAGE_GUID;
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
	attr->atomic_cap = IB_ATOMIC_NONE;

	attr->max_qp = c3iw_max_qps(dev);
	attr->max_qp_wr = T3_MAX_RECV_DEPTH;
	attr->max_send_sge = T3_MAX_SGE;
	attr->max_recv_sge = T3_MAX_SGE;
	attr->max_sge_rd = 1;
	attr->max_qp_rd_atom = T3_MAX_READ_DEPTH;
	attr->max_qp_init_rd_atom = T3_MAX_READ_DEPTH;
	attr->max_res_rd_atom = T3_MAX_READ_DEPTH * attr->max_qp;
	attr->max_cq = C3IW_MAX_IDS;
	attr->max_cqe = T3_MAX_CQE;
	attr->max_pd = C3IW_MAX_IDS;
	attr->max_mr = dev->max_stag_index;
	attr->max_mr_size = T3_MAX_LENGTH;
	attr->page_size_cap = C3IW_PAGE_SIZES;
	attr->max_fast_reg_page_list_len = c3iw_max_fast_reg_pages(dev);
	return 0;
}

/* The core fills in the state and the MTUs. */
static int query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->gid_tbl_len = 1;
	attr->max_msg_sz = T3_MAX_LENGTH;
	attr->active_speed = IB_SPEED_FDR10;
	attr->active_width = IB_WIDTH_1X;
	/* With no link there is no speed, and the nominal one above stands. */
	if (attr->state == IB_PORT_ACTIVE)
		ib_get_eth_speed(ibdev, port, &attr->active_speed, &attr->active_width);
	return 0;
}

static int query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	memset(gid, 0, sizeof(*gid));
	memcpy(gid->raw, to_c3iw_dev(ibdev)->adapter.port[port - 1]->dev_addr, ETH_ALEN);
	return 0;
}

static int get_port_immutable(struct ib_device *ibdev, u32 port,
			      struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IWARP;
	immutable->gid_tbl_len = 1;
	return 0;
}

static void get_dev_fw_str(struct ib_device *ibdev, char *text)
{
	struct c3iw_dev *dev = to_c3iw_dev(ibdev);

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%llu.%llu.%llu",
		 firmware_part(dev, T3_FIRMWARE_MAJOR), firmware_part(dev, T3_FIRMWARE_MINOR),
		 firmware_part(dev, T3_FIRMWARE_MICRO));
}

static struct t3_adapter *adapter_of(struct device *device)
{
	return &rdma_device_to_drv_device(device, struct c3iw_dev, ibdev)->adapter;
}

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", adapter_of(device)->revision - 'A');
}
static DEVICE_ATTR_RO(hw_rev);

static ssize_t hca_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "cxgb3\n");
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	struct pci_dev *pdev = adapter_of(device)->pdev;

	return sysfs_emit(buf, "%x.%x\n", pdev->vendor, pdev->device);
}
static DEVICE_ATTR_RO(board_id);

static struct attribute *device_attributes[] = {
	&dev_attr_hw_rev.attr,
	&dev_attr_hca_type.attr,
	&dev_attr_board_id.attr,
	NULL
};

static const struct attribute_group device_group = { .attrs = device_attributes };

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_CXGB3,
	.uverbs_abi_ver = C3IW_ABI_VERSION,

	.alloc_mr = c3iw_alloc_mr,
	.alloc_pd = c3iw_alloc_pd,
	.alloc_ucontext = c3iw_alloc_ucontext,
	.create_cq = c3iw_create_cq,
	.create_qp = c3iw_create_qp,
	.dealloc_pd = c3iw_dealloc_pd,
	.dealloc_ucontext = c3iw_dealloc_ucontext,
	.dereg_mr = c3iw_dereg_mr,
	.destroy_cq = c3iw_destroy_cq,
	.destroy_qp = c3iw_destroy_qp,
	.device_group = &device_group,
	.disassociate_ucontext = c3iw_disassociate_ucontext,
	.get_dev_fw_str = get_dev_fw_str,
	.get_dma_mr = c3iw_get_dma_mr,
	.get_port_immutable = get_port_immutable,
	.iw_add_ref = c3iw_iw_add_ref,
	.iw_get_qp = c3iw_iw_get_qp,
	.iw_rem_ref = c3iw_iw_rem_ref,
	.map_mr_sg = c3iw_map_mr_sg,
	.mmap = c3iw_mmap,
	.mmap_free = c3iw_mmap_free,
	.modify_qp = c3iw_modify_qp,
	.poll_cq = c3iw_poll_cq,
	.post_recv = c3iw_post_recv,
	.post_send = c3iw_post_send,
	.query_device = query_device,
	.query_gid = query_gid,
	.query_port = query_port,
	.query_qp = c3iw_query_qp,
	.reg_user_mr = c3iw_reg_user_mr,
	.req_notify_cq = c3iw_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, c3iw_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_pd, c3iw_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_qp, c3iw_qp, ibqp),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, c3iw_context, ibcontext),
};

static void describe(struct c3iw_dev *dev)
{
	struct net_device *first_port = dev->adapter.port[0];
	struct ib_device *ibdev = &dev->ibdev;

	ibdev->node_type = RDMA_NODE_RNIC;
	strscpy(ibdev->node_desc, "Chelsio T3 iWARP RNIC", sizeof(ibdev->node_desc));
	addrconf_addr_eui48((u8 *)&ibdev->node_guid, first_port->dev_addr);
	strscpy(ibdev->iw_ifname, first_port->name, sizeof(ibdev->iw_ifname));
	ibdev->phys_port_cnt = dev->adapter.num_ports;
	ibdev->num_comp_vectors = 1;
	ibdev->local_dma_lkey = 0;
	ibdev->dev.parent = &dev->adapter.pdev->dev;
	ibdev->driver_def = c3iw_uapi_definitions;
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	ib_set_device_ops(ibdev, &device_ops);
	ib_set_device_ops(ibdev, &c3iw_cm_ops);
	ib_set_device_ops(ibdev, &c3iw_stats_ops);
}

int c3iw_register_device(struct c3iw_dev *dev)
{
	struct t3_adapter *adapter = &dev->adapter;
	unsigned int i;
	int ret = 0;

	describe(dev);
	/* Segments reach the card as lists of pages, so PCI's default of 64 KiB is no limit. */
	dma_set_max_seg_size(&adapter->pdev->dev, UINT_MAX);
	for (i = 0; i < adapter->num_ports && !ret; i++)
		ret = ib_device_set_netdev(&dev->ibdev, adapter->port[i], i + 1);
	ret = ret ?: c3iw_watch_links(dev);
	if (ret)
		return ret;
	ret = ib_register_device(&dev->ibdev, "cxgb3_%d", &adapter->pdev->dev);
	if (ret)
		c3iw_unwatch_links(dev);
	return ret;
}

void c3iw_unregister_device(struct c3iw_dev *dev)
{
	ib_unregister_device(&dev->ibdev);
	/* Last, since it needs RTNL, which cxgb3 holds all through a reset. */
	c3iw_unwatch_links(dev);
}
