#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# bring-up.sh t3 MTU ADDRESS: stands in for the lab's script of this name. It gives the card an
# address, and leaves every module and service to udev. The lab sets the deadline.
set -euo pipefail

card='/sys/bus/pci/drivers/cxgb3/0000:*'

# wait_for WHAT PATTERN
wait_for() {
	echo "waiting for $1"
	until compgen -G "$2" >/dev/null; do sleep 0.2; done
	# Interfaces and RDMA devices are renamed after they appear.
	udevadm settle --timeout=240
}

wait_for "udev to load cxgb3" "$card/net/*"
interface=$(basename "$(compgen -G "$card/net/*")")
ip link set lo up
ip address add "$3/24" dev "$interface"
ip link set "$interface" mtu "$2" up

wait_for "udev to load iw_cxgb3" "$card/infiniband_verbs/uverbs*"
echo "waiting for the link of $interface"
until [[ $(<"/sys/class/net/$interface/operstate") == up ]]; do sleep 0.2; done
echo "device=$(basename "$(compgen -G "$card/infiniband/*")")"
