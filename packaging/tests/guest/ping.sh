#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# ping.sh server|client RELEASE: checks that the installed driver came up by itself, and uses it.
set -euo pipefail
trap 'echo "failed: $BASH_COMMAND"' ERR

wait_until() {
	echo "waiting until: $*"
	until "$@" >/dev/null 2>&1; do sleep 0.2; done
}

is_listening() {
	[[ $(rdma resource show cm_id state LISTEN) ]]
}

: "${A:?}" "${DEV:?}"
[[ $(uname -r) == "$2" ]]
echo "Linux $2, $(modinfo -n iw_cxgb3), device $DEV"
[[ $(udevadm info --query=property --property=ID_RDMA_IWARP --value "/sys/class/infiniband/$DEV") == 1 ]]
wait_until systemctl is-active iwpmd.service
wait_until systemctl is-active rdma-load-modules@iwarp.service
wait_until test -c /dev/infiniband/rdma_cm
[[ $(ibv_devinfo -d "$DEV") == *iWARP*PORT_ACTIVE* ]]

if [[ $1 == server ]]; then
	rping -s -a "$A" -V -C 100 -S 65535 &
	wait_until is_listening
	touch /share/listening
	wait $!
else
	wait_until test -e /share/listening
	# rping exits with 0 after some failures, so count the pings that it has compared.
	pings=$(rping -c -a "$A" -V -v -C 100 -S 65535 | grep -c '^ping data: rdma-ping-')
	echo "$pings verified pings"
	((pings == 100))
fi
