#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# build.sh KERNEL [TARGET...]: brings /src/build up to date. Runs in the lab root.
set -euo pipefail
# shellcheck source=tools/t3lab/bootstrap/common.sh
. tools/t3lab/bootstrap/common.sh
# shellcheck source=tools/t3lab/bootstrap/kernel.sh
. tools/t3lab/bootstrap/kernel.sh
# shellcheck source=tools/t3lab/bootstrap/kbuild.sh
. tools/t3lab/bootstrap/kbuild.sh
# shellcheck source=tools/t3lab/bootstrap/guest.sh
. tools/t3lab/bootstrap/guest.sh

kernel=$1
shift
jobs=$(nproc)
rdma_core=/cache/rdma-core

# kbuild NAME DIRECTORY: builds the module whose Kbuild is there, in build/NAME/KERNEL.
kbuild() {
	local output=build/$1/$kernel inputs cxgb3=
	[[ -f $2/Kbuild ]] || return 0
	prepare_kernel "$kernel"
	inputs=$(module_sources "$2" | xargs stat -c '%n %s %y' "/cache/kernels/$kernel/release" | digest)
	is_current "$output/.inputs" "$inputs" && return

	say "building $output"
	rm -f "$output/.inputs"
	link_sources "$output" "$2"
	# The default kernel is compared with its BTF, as on a user's machine. Not all others have any.
	[[ $kernel == 6.12 ]] || cxgb3=/cache/kernels/$kernel/source/drivers/net/ethernet/chelsio/cxgb3
	make -s -j"$jobs" -C "/cache/kernels/$kernel/headers" M="/src/$output" KCFLAGS="-Werror -g0" \
		DEBIAN_KERNEL_USE_CCACHE=y CONFIG_DEBUG_INFO_BTF_MODULES= CXGB3_SOURCE="$cxgb3" modules >&2
	echo "$inputs" >"$output/.inputs"
}

build_module() {
	kbuild module /src
}

build_kverbs() {
	kbuild kverbs /src/tools/t3verbs/kernel
}

build_kcost() {
	kbuild kcost /src/tools/bench/kernel
}

configure_rdma_core() {
	rm -rf "$rdma_core"
	mkdir -p "$rdma_core"
	tar -xf "$1" -C "$rdma_core" --strip-components=1 &&
		cmake -GNinja -S "$rdma_core" -B "$rdma_core/build" -DNO_MAN_PAGES=1 -DNO_PYVERBS=1 &&
		ninja -C "$rdma_core/build" kern-abi
}

prepare_rdma_core() {
	local tarball=(/usr/src/rdma-core/*.orig.tar.*z)
	(
		flock 9
		is_current "$rdma_core/.tarball" "${tarball[0]}" && exit
		quietly /cache/rdma-core.log "configuring rdma-core for its provider headers" \
			configure_rdma_core "${tarball[0]}"
		echo "${tarball[0]}" >"$rdma_core/.tarball"
	) 9>/cache/rdma-core.lock
}

build_provider() {
	prepare_rdma_core
	[[ -f tools/libcxgb3/Makefile ]] || return 0
	mkdir -p build/provider
	make -s -j"$jobs" -C tools/libcxgb3 O=/src/build/provider RDMA_CORE="$rdma_core" >&2
}

# The emulator, the provider and the host tests of both, under ASan and UBSan.
build_sanitized() {
	local output=build/sanitized flags=-fsanitize=address,undefined
	prepare_rdma_core
	mkdir -p "$output/provider"
	make -s -j"$jobs" -C tools/libcxgb3 O="/src/$output/provider" RDMA_CORE="$rdma_core" \
		CFLAGS="-O1 -g $flags -fno-sanitize-recover=all" >&2
	[[ -f $output/build.ninja ]] || quietly "$output/cmake.log" "configuring $output/" \
		cmake -GNinja -S . -B "$output" -DT3_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1
	ninja -C "$output" -j"$jobs" t3emu t3emu_test core_test >&2
}

build_guest() {
	prepare_kernel "$kernel"
	build_module
	build_kverbs
	build_provider
	build_cmake t3lab-agent
	prepare_guest "$kernel"
}

# Ninja's "no work to do" would be noise before every run.
build_cmake() {
	[[ -f build/build.ninja ]] || quietly build/cmake.log "configuring build/" cmake -GNinja -S . -B build
	ninja -C build -j"$jobs" "$@" | sed -uE '/^ninja: (Entering|no work)|Re-checking globbed/d' >&2
}

# make's own status would read as a bad option.
trap '(($? == 0)) || { say "failed: building $target"; exit 1; }' EXIT
target=

mkdir -p build
exec 8>build/.lock
flock 8

(($#)) || set -- all guest
cmake_targets=()
for target; do
	case $target in
	kernel) prepare_kernel "$kernel" ;;
	module | kverbs | kcost | provider | sanitized | guest) "build_$target" ;;
	*) cmake_targets+=("$target") ;;
	esac
done
target=${cmake_targets[*]}
((${#cmake_targets[@]} == 0)) || build_cmake "${cmake_targets[@]}"
