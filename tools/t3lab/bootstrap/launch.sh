#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# launch.sh KERNEL run|shell OPTION...: builds what is stale and starts the runner, in the lab root.
set -euo pipefail

kernel=$1
shift
runner=(build/guest/t3lab-runner "$@" --kernel "$kernel")

# A mistyped option should not have to wait for the driver, or for a kernel.
tools/t3lab/bootstrap/build.sh "$kernel" t3lab-runner </dev/null
"${runner[@]}" --check
tools/t3lab/bootstrap/build.sh "$kernel" programs guest </dev/null
exec "${runner[@]}"
