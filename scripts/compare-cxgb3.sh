#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# compare-cxgb3.sh TOP KERNEL_SOURCE KERNEL_BUILD RELEASE COMPILER...
#
# Compares include/cxgb3_if.h with the cxgb3 of the kernel being built for: every structure's size,
# every member's offset and type, and every constant. The reference is cxgb3's headers, in the
# kernel's source or in $CXGB3_SOURCE, which also give the prototypes; or else the BTF of the
# installed cxgb3.ko. COMPILER is a command that compiles kernel code.
#
# Exits 0 on a match, 1 on a mismatch, and 77 if there is nothing to compare with.
set -eu

top=$1 kernel_source=$2 kernel_build=$3 release=$4
shift 4
cxgb3=drivers/net/ethernet/chelsio/cxgb3
headers=${CXGB3_SOURCE:-$kernel_source/$cxgb3}
ours=$top/include/cxgb3_if.h
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

unchecked() {
	echo "iw_cxgb3: not compared with the cxgb3 of $release: $1." >&2
	echo "iw_cxgb3: a shorter check will be made when the module is loaded." >&2
	exit 77
}

mismatch() {
	sed -n 's/^.*error: /iw_cxgb3: /p' "$work/log" >&2
	echo "iw_cxgb3: the cxgb3 of $release has an interface other than that in $ours." >&2
	echo "iw_cxgb3: this version of the driver does not support that kernel." >&2
	exit 1
}

# Our prototypes follow cxgb3's own, so the compiler compares them.
compile_headers() {
	for header in common cxgb3_offload cxgb3_ctl_defs cxgb3_ioctl; do
		echo "#include \"$header.h\""
	done >"$work/theirs.c"
	sed -n '/^typedef/p; /^void cxgb3_register_client/,/^#endif/{/^#endif/!p}' "$ours" >>"$work/theirs.c"
	"$@" -I"$headers" -w -g -gno-split-dwarf -fno-lto -fno-eliminate-unused-debug-types \
		-c "$work/theirs.c" -o "$work/theirs" 2>"$work/log"
}

unpack_module() {
	for module in "/lib/modules/$release/kernel/$cxgb3"/cxgb3.ko*; do
		[ -r "$module" ] || return 1
		case $module in
		*.xz) xz -dc "$module" ;;
		*.zst) zstd -dc "$module" ;;
		*.gz) gzip -dc "$module" ;;
		*) cat "$module" ;;
		esac >"$work/theirs" && return
	done
	return 1
}

# A module's BTF builds on that of its kernel.
find_base() {
	base=$kernel_build/vmlinux
	[ -r "$base" ] && return
	base=/sys/kernel/btf/vmlinux
	[ "$(uname -r)" = "$release" ] && [ -r "$base" ]
}

describe() {
	if [ -n "$base" ]; then
		pahole -F btf --btf_base "$base" "$@" "$work/theirs"
	else
		pahole -F dwarf "$@" "$work/theirs"
	fi
}

command -v pahole >/dev/null || unchecked "pahole is not installed"
base=
if [ -r "$headers/cxgb3_offload.h" ]; then
	compile_headers "$@" || mismatch
elif [ -n "${CXGB3_SOURCE:-}" ]; then
	echo "iw_cxgb3: CXGB3_SOURCE=$CXGB3_SOURCE holds no cxgb3_offload.h." >&2
	exit 1
elif ! { unpack_module && find_base; }; then
	unchecked "neither its source nor its BTF was found (set CXGB3_SOURCE)"
fi
describe -C sk_buff,t3cdev 2>/dev/null | grep -q '^struct' ||
	unchecked "it has no type information (set CXGB3_SOURCE)"

# Unnamed enumerations can be found only by a member, so take the first of each.
types=$(sed -nE 's/^(struct|union) ([a-z0-9_]+) \{$/\2/p' "$ours" | paste -sd,)
sed -n '/^enum cpl_opcode/,/^};/p; /^enum cpl_status/,/^};/p' "$top/include/cpl.h" |
	cat - "$ours" >"$work/ours"
{
	describe -C "$types" || true
	sed -nE '/^enum.*\{$/{n; s/^\t([A-Z0-9_]+).*/\1/p}' "$work/ours" | while read -r constant; do
		describe --contains_enumerator "$constant" || true
	done
} >"$work/description" 2>/dev/null

awk -f "$top/scripts/compare-cxgb3.awk" "$work/ours" "$work/description" >"$work/compare.c"
"$@" -I"$top" -w -c "$work/compare.c" -o "$work/compare.o" 2>"$work/log" || mismatch
