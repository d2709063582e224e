#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# check.sh [PORT...]: builds for what the lab's guests are not. Runs in the lab root.
set -euo pipefail
# shellcheck source=tools/t3lab/bootstrap/common.sh
. tools/t3lab/bootstrap/common.sh
# shellcheck source=tools/t3lab/bootstrap/kbuild.sh
. tools/t3lab/bootstrap/kbuild.sh
# shellcheck source=tools/t3lab/ports/fetch.sh
. tools/t3lab/ports/fetch.sh

all=(provider_newest provider_arm64 provider_s390x core_s390x module_arm64 module_in_tree_s390x)
ports=/cache/ports
output=/src/build/ports
jobs=$(nproc)
packaged_rdma_core=(/usr/src/rdma-core/*.orig.tar.*z)

# expect_machine FILE TEXT: in the ELF header.
expect_machine() {
	grep -q "Machine:.*$2" < <(readelf -h "$1") || die "$1 was not built for $2"
}

# build_provider NAME TARBALL COMPILER MACHINE
build_provider() {
	local tree=$ports/$1-${2##*/}
	once "$tree" "building the libibverbs of ${2##*/} with $3" build_libibverbs "$2" "$3"
	make -s -j"$jobs" -C tools/libcxgb3 O="$output/provider-$1" RDMA_CORE="$tree" \
		CC="ccache $3" CFLAGS="-O2 -Werror"
	expect_machine "$output/provider-$1"/libcxgb3-rdmav*.so "$4"
}

provider_newest() {
	once "$ports/newest" "fetching the newest rdma-core in Debian" fetch_newest_rdma_core
	build_provider newest "$ports"/newest/*.orig.tar.*z gcc X86-64
}

provider_arm64() {
	build_provider arm64 "${packaged_rdma_core[0]}" aarch64-linux-gnu-gcc AArch64
}

provider_s390x() {
	build_provider s390x "${packaged_rdma_core[0]}" s390x-linux-gnu-gcc S/390
}

core_s390x() {
	local sysroot=$ports/s390x dir=$output/core-s390x
	local flags=(-Wall -Wextra -Werror -fno-strict-aliasing -I/src -isystem "$sysroot/usr/include" -c)
	once "$sysroot" "fetching the test libraries for s390x" fetch_test_libraries
	rm -rf "$dir"
	mkdir -p "$dir"
	printf '%s\n' /src/core/*.c |
		env -C "$dir" xargs -n1 -P"$jobs" ccache s390x-linux-gnu-gcc -O2 "${flags[@]}"
	printf '%s\n' /src/core/tests/*.cpp |
		env -C "$dir" xargs -n1 -P"$jobs" ccache s390x-linux-gnu-g++ -std=c++20 "${flags[@]}"
	s390x-linux-gnu-g++ -o "$dir/core_test" "$dir"/*.o -L"$sysroot/usr/lib/s390x-linux-gnu" \
		-lgtest_main -lgmock -lgtest -lrapidcheck
	RC_PARAMS=seed=1 qemu-s390x -L /usr/s390x-linux-gnu "$dir/core_test" --gtest_brief=1 2>&1 |
		tee "$dir/log"
	grep -q 'PASSED  \] [1-9]' "$dir/log" || die "no test of core/ ran"
}

module_arm64() {
	local dir=$output/module-arm64
	once "$ports/arm64" "fetching the kernel headers for arm64" fetch_arm64_headers
	link_sources "$dir" /src
	make -s -j"$jobs" -C "$ports/arm64/headers" M="$dir" KCFLAGS=-Werror \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules
	expect_machine "$dir/iw_cxgb3.ko" AArch64
}

# What Documentation/install.md says to do.
drop_in() {
	local hw=$1/drivers/infiniband/hw
	rm -rf "$hw/cxgb3"
	mkdir "$hw/cxgb3"
	cp -a Kbuild Kconfig include core hal cxgb3 scripts "$hw/cxgb3"
	! grep -q CONFIG_INFINIBAND_CXGB3 "$hw/Makefile" || return 0
	sed -i '/hw\/cxgb4\/Kconfig/i source "drivers/infiniband/hw/cxgb3/Kconfig"' "$hw/../Kconfig"
	# shellcheck disable=SC2016 # make expands it
	echo 'obj-$(CONFIG_INFINIBAND_CXGB3) += cxgb3/' >>"$hw/Makefile"
}

# Built in, to a kernel with little more than Kconfig says that the driver needs.
module_in_tree_s390x() {
	local tree dir=$output/linux-s390x driver=drivers/infiniband/hw/cxgb3
	tree=$ports/linux-$(</usr/src/kernels/6.12/release)
	local make=(make -s -j"$jobs" -C "$tree" O="$dir" ARCH=s390 CROSS_COMPILE=s390x-linux-gnu-)
	once "$tree" "unpacking the source of Linux" unpack_linux
	drop_in "$tree"
	printf 'CONFIG_%s=y\n' WERROR PCI NET INET NETDEVICES ETHERNET NET_VENDOR_CHELSIO CHELSIO_T3 \
		INFINIBAND{,_USER_ACCESS,_ADDR_TRANS,_CXGB3} >/tmp/wanted.config
	"${make[@]}" KCONFIG_ALLCONFIG=/tmp/wanted.config allnoconfig
	grep -qx CONFIG_INFINIBAND_CXGB3=y "$dir/.config" || die "Kconfig did not select the driver"
	"${make[@]}" "$driver/"
	expect_machine "$dir/$driver/cxgb3/main.o" S/390
}

(($#)) || set -- "${all[@]}"
for port; do
	[[ " ${all[*]} " == *" $port "* ]] || die "there is no port '$port': choose from ${all[*]}"
done
mkdir -p "$ports" "$output"
exec 9>"$ports.lock"
flock 9
for port; do
	"$port"
	say "passed: $port"
done
