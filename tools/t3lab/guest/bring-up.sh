#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# bring-up.sh t3|bare|siw MTU ADDRESS...: brings up eth0, eth1, ... with these addresses, waits
# for their links and prints the RDMA device of each. The lab sets the deadline.
set -euo pipefail
shopt -s nullglob

device=$1 mtu=$2
shift 2
addresses=("$@")

# DMA debugging would otherwise report its first finding only.
[[ ! -d /sys/kernel/debug/dma-api ]] || echo 1 >/sys/kernel/debug/dma-api/all_errors

case $device in
t3) modprobe -a rdma_ucm cxgb3 iw_cxgb3 ;;
bare) modprobe -a rdma_ucm cxgb3 ;;
siw) modprobe -a rdma_ucm virtio_net siw ;;
esac

{
	echo "link set lo up"
	for link in "${!addresses[@]}"; do
		echo "address add ${addresses[link]}/24 dev eth$link"
		echo "link set eth$link mtu $mtu up"
	done
} | ip -batch -

# As responder, siw loses an FPDU that arrives between its MPA reply and the next few lines of
# siw_accept(). Receiving in a thread keeps packets out of that gap on a host with one CPU.
receive_in_thread() {
	local thread name
	echo 1 >"/sys/class/net/$1/threaded"
	for thread in /proc/[0-9]*; do
		read -r name 2>/dev/null <"$thread/comm" || continue
		[[ $name != napi/$1-* ]] || chrt -f -p 1 "${thread#/proc/}"
	done
}

# Never readable: waiting on it is a sleep that starts no process.
exec 9<> <(:)

# wait_for WHAT COMMAND...
wait_for() {
	echo "waiting for $1"
	until "${@:2}"; do read -r -t 0.05 -u 9 || true; done
}

has_carrier() {
	[[ $(<"/sys/class/net/$1/operstate") == up ]]
}

has_rdma_device() {
	local nodes=("/sys/class/net/$1"/device/infiniband_verbs/uverbs*)
	((${#nodes[@]})) && [[ -e /dev/infiniband/${nodes[0]##*/} ]] && name=$(<"${nodes[0]}/ibdev")
}

for link in "${!addresses[@]}"; do
	wait_for "the link of eth$link" has_carrier "eth$link"
	name=
	if [[ $device == siw ]]; then
		receive_in_thread "eth$link"
		name=siw$link
		rdma link add "$name" type siw netdev "eth$link"
	elif [[ $device == t3 ]]; then
		wait_for "the RDMA device of eth$link" has_rdma_device "eth$link"
	fi
	echo "device=$name"
done
