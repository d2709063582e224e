#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# profile.sh BYTES: where the host's time goes while ib_write_bw runs at MTU 9000. Runs in the lab root.
# shellcheck disable=SC2016 # the guests expand these
set -euo pipefail

perftest="ib_write_bw -R -F -N -D 8 -s ${1:?give a message size}"
announce_listener='until rdma res show cm_id | grep -q LISTEN; do sleep 0.1; done; socat /dev/null TCP-LISTEN:7'
await_listener='until socat /dev/null TCP:$A:7 2>/dev/null; do sleep 0.1; done'

profile() {
	perf record -q -e cpu-clock -o /tmp/perf.data \
		-p "$(pidof t3emu qemu-system-x86_64 | tr ' ' ,)" -- sleep 3
	for keys in comm,dso comm,symbol; do
		perf report -q -i /tmp/perf.data --sort "$keys" --percent-limit 1.5
	done
}

build/guest/t3lab-runner run --mtu 9000 \
	-a "$perftest >/dev/null & $announce_listener; wait \$!" \
	-b "$await_listener; stdbuf -oL $perftest \$A" |
	while read -r line; do
		echo "$line"
		# perftest prints the head of its table as it starts.
		[[ $line != *'#bytes'* ]] || profile </dev/null
	done
