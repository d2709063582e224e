# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Messages and stamps, for the scripts on both sides of the lab root.

say() {
	echo "t3lab: $*" >&2
}

die() {
	say "$@"
	exit 2
}

# quietly LOG WHAT COMMAND...: shows the command's output only if it fails.
quietly() {
	local log=$1 what=$2
	shift 2
	say "$what"
	"$@" >"$log" 2>&1 </dev/null && return
	tail -n 40 "$log" >&2
	say "failed: $what"
	exit 1
}

digest() {
	sha256sum | cut -c1-16
}

# is_current STAMP VALUE
is_current() {
	[[ -f $1 && $(<"$1") == "$2" ]]
}
