// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Module parameters. Those of connections keep the names they had until Linux 5.4. */
#include <linux/jiffies.h>
#include <linux/kernel.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "cxgb3/params.h"

struct bounded_param {
	unsigned int value;	/* first, for param_get_uint() */
	unsigned int min;
	unsigned int max;
};

static int bounded_param_set(const char *text, const struct kernel_param *kp)
{
	const struct bounded_param *param = kp->arg;

	return param_set_uint_minmax(text, kp, param->min, param->max);
}

static const struct kernel_param_ops bounded_ops = {
	.set = bounded_param_set,
	.get = param_get_uint,
};

static struct bounded_param mpa_rev = { .value = 2, .max = 2 };
module_param_cb(mpa_rev, &bounded_ops, &mpa_rev, 0644);
MODULE_PARM_DESC(mpa_rev, "Highest MPA revision spoken: 0 pre-standard, 1 RFC 5044, 2 RFC 6581 (default 2)");

static struct bounded_param peer2peer = { .max = 1 };
module_param_cb(peer2peer, &bounded_ops, &peer2peer, 0644);
MODULE_PARM_DESC(peer2peer, "Use a ready-to-receive read on MPA revision 1; both ends must agree (0 or 1, default 0)");

static struct bounded_param crc_enabled = { .value = 1, .max = 1 };
module_param_cb(crc_enabled, &bounded_ops, &crc_enabled, 0644);
MODULE_PARM_DESC(crc_enabled, "Ask for MPA CRCs (0 or 1, default 1)");

static struct bounded_param markers_enabled = { .max = 1 };
module_param_cb(markers_enabled, &bounded_ops, &markers_enabled, 0644);
MODULE_PARM_DESC(markers_enabled, "Ask the peer for MPA markers (0 or 1, default 0)");

static struct bounded_param rcv_win = { .value = SZ_256K, .min = SZ_1K, .max = CPL_MAX_WINDOW };
module_param_cb(rcv_win, &bounded_ops, &rcv_win, 0644);
MODULE_PARM_DESC(rcv_win, "TCP receive window in bytes (1024 to 16776192, default 262144)");

static struct bounded_param snd_win = { .value = SZ_32K, .min = SZ_32K, .max = SZ_1G };
module_param_cb(snd_win, &bounded_ops, &snd_win, 0644);
MODULE_PARM_DESC(snd_win, "TCP send buffer in bytes (32768 to 1073741824, default 32768)");

static struct bounded_param nocong = { .max = 1 };
module_param_cb(nocong, &bounded_ops, &nocong, 0644);
MODULE_PARM_DESC(nocong, "Turn TCP congestion control off (0 or 1, default 0)");

static struct bounded_param cong_flavor = { .value = 1, .max = 3 };
module_param_cb(cong_flavor, &bounded_ops, &cong_flavor, 0644);
MODULE_PARM_DESC(cong_flavor, "TCP congestion control: 0 Reno, 1 Tahoe, 2 NewReno, 3 HighSpeed (default 1)");

static struct bounded_param ep_timeout_secs = { .value = 60, .min = 1, .max = 86400 };
module_param_cb(ep_timeout_secs, &bounded_ops, &ep_timeout_secs, 0644);
MODULE_PARM_DESC(ep_timeout_secs, "Seconds allowed for each step of connecting and for closing (1 to 86400, default 60)");

bool c3iw_long_fast_reg = true;
module_param_named(long_fast_reg, c3iw_long_fast_reg, bool, 0644);
MODULE_PARM_DESC(long_fast_reg, "Offer fast registration of 256 pages, not 10; read when a device is added (default Y)");

void c3iw_conn_params_get(struct c3iw_conn_params *params)
{
	params->mpa.revision = READ_ONCE(mpa_rev.value);
	params->mpa.crc = READ_ONCE(crc_enabled.value);
	params->mpa.markers = READ_ONCE(markers_enabled.value);
	params->mpa.unnegotiated_rtr = READ_ONCE(peer2peer.value);
	params->tcp.receive_window = READ_ONCE(rcv_win.value);
	params->tcp.send_buffer = READ_ONCE(snd_win.value);
	params->tcp.no_congestion_control = READ_ONCE(nocong.value);
	params->tcp.congestion_algorithm = READ_ONCE(cong_flavor.value);
	params->timeout = (unsigned long)READ_ONCE(ep_timeout_secs.value) * HZ;
}
