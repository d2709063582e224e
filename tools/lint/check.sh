#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# check.sh LINTER FILE [INPUT...]: runs one linter on one file, unless it has passed before with
# the same contents of the file and of the other inputs.
set -euo pipefail
# shellcheck source=tools/t3lab/bootstrap/common.sh
. tools/t3lab/bootstrap/common.sh
# shellcheck source=tools/t3lab/bootstrap/kbuild.sh
. tools/t3lab/bootstrap/kbuild.sh

kernel=/cache/kernels/6.12

clang_format() {
	clang-format --dry-run --Werror "$1"
}

clang_tidy() {
	local analyzer=(
		'--checks=clang-analyzer-core.*,clang-analyzer-cplusplus.*,clang-analyzer-deadcode.*'
		--extra-arg={-Xclang,-analyzer-config,-Xclang,mode=shallow}
	)
	[[ $1 != */tests/* && $1 != *_test.cpp ]] || analyzer=()
	# The compiler's warnings are gcc's business.
	clang-tidy-22 --quiet -p build --extra-arg=-w "${analyzer[@]}" "$1"
}

shell_check() {
	shellcheck --external-sources "$1"
}

# Away from the checkout, where it would leave a cache file.
checkpatch() {
	env -C "$(mktemp -d)" "$kernel/source/scripts/checkpatch.pl" --strict --no-tree --quiet \
		--show-types --terse "${@:2}" --file "/src/$1"
}

# Userspace has none of the kernel's types and macros that these checks ask for.
checkpatch_user() {
	checkpatch "$1" --ignore PREFER_KERNEL_TYPES,PREFER_DEFINED_ATTRIBUTE_MACRO,BIT_MACRO,VOLATILE \
		--ignore NEW_TYPEDEFS,ARRAY_SIZE,CAMELCASE,STRCPY,STRNCPY,USE_NEGATIVE_ERRNO
}

# FILE is a Kbuild. Neither sparse nor W=1 fails the build, so any output counts.
sparse_and_warnings() {
	local tree output
	tree=$(mktemp -d)
	link_sources "$tree" "$(realpath "$(dirname "$1")")"
	output=$(make -s -j"$(nproc)" -C "$kernel/headers" M="$tree" CONFIG_DEBUG_INFO_BTF_MODULES= \
		W=1 C=1 CF=-D__CHECK_ENDIAN__ modules 2>&1) || output+=$'\nthe build failed'
	echo "${output//"$tree/"/}"
	[[ -z $output ]]
}

linter=$1
shift
passed=/cache/lint/$({
	declare -f "$linter" checkpatch
	stat -Lc %Y /usr/bin/{clang-tidy-22,sparse,shellcheck}
	sha256sum "$@" "$kernel/release"
} | digest)
[[ ! -e $passed ]] || exit 0

if output=$("$linter" "$1" 2>&1); then
	touch "$passed"
else
	printf '%s: %s:\n%s\n' "${linter//_/-}" "$1" "$(grep -v 'warnings generated' <<<"$output")"
	exit 1
fi
