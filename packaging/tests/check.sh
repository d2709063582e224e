#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# check.sh [deb|source]...: installs, boots and removes the driver as Documentation/install.md
# describes, each time on a fresh machine. Runs on the host.
# shellcheck disable=SC2016 # the machine's shell expands these
set -euo pipefail
# shellcheck source=tools/t3lab/bootstrap/common.sh
. tools/t3lab/bootstrap/common.sh
# shellcheck source=tools/t3lab/bootstrap/root.sh
. tools/t3lab/bootstrap/root.sh
# shellcheck source=packaging/tests/machine.sh
. packaging/tests/machine.sh

logs=$checkout/build/package-logs
# -xdev alone would enter the checkout and the cache, if they are on the machine's file system.
find_files='find / -xdev \( -path /root -o -path /mnt -o -path /cache \) -prune -o'

# step WHAT COMMAND
step() {
	quietly "$logs/${1// /-}.log" "$1" in_machine "$2"
}

# refused WHAT COMMAND TEXT: the command must fail, say so, and leave the machine as it was.
refused() {
	local before
	before=$(list_files)
	step "refusing $1" "if ($2) >/tmp/said 2>&1; then exit 1; fi; cat /tmp/said; grep -qF \"$3\" /tmp/said"
	expect_files "$before"
}

# DKMS keeps the key that it makes for signing.
list_files() {
	in_machine "$find_files ! -path '/var/lib/dkms/mok.*' -print | sort"
}

expect_files() {
	diff <(echo "$1") <(list_files) >&2 || die "the files above were left behind or lost"
}

expect_module_for_each_kernel() {
	step "finding the module of each kernel" 'for release in $(ls /lib/modules); do
		[[ $(modinfo -k "$release" -F vermagic iw_cxgb3) == "$release "* ]]; done'
}

expect_no_trace() {
	! list_files | grep -E "iw[-_]cxgb3|libcxgb3|provider-cxgb3|/t3(emu|verbs)" >&2 ||
		die "the files above were left behind"
	step "looking for leftovers" '! grep -l iw_cxgb3 /lib/modules/*/modules.*'
}

check_deb() {
	step "installing the packages" '
		apt-get update
		apt-get install -y /mnt/build/deb/*.deb rdmacm-utils ibverbs-utils'
	expect_module_for_each_kernel
	step "running the tools" '
		t3emu --list switches
		t3verbs --help
		ls /usr/share/man/man1/t3{emu,verbs}.1.gz'
	boot_and_ping

	step "adding a second kernel" '
		apt-get install -y -t trixie-backports linux-image-amd64 linux-headers-amd64
		(($(ls /lib/modules | wc -l) == 2))'
	expect_module_for_each_kernel
	boot_and_ping

	step "purging the packages" 'apt-get purge -y iw-cxgb3-dkms ibverbs-provider-cxgb3 iw-cxgb3-tools'
	expect_no_trace
}

check_source() {
	local before install uninstall='make -C iw_cxgb3 uninstall'
	step "cloning the repository" '
		apt-get update
		apt-get install -y git make gcc libc6-dev cmake pkgconf python3 pahole dkms libibverbs-dev \
			rdma-core rdmacm-utils ibverbs-utils dpkg-dev
		git config --global safe.directory /mnt/.git
		git clone file:///mnt iw_cxgb3
		apt-get source --download-only --tar-only rdma-core
		mkdir rdma-core
		tar -xf rdma-core_*.orig.tar.* -C rdma-core --strip-components=1'
	# In the container, uname gives the host's kernel.
	install="make -C iw_cxgb3 install RDMA_CORE=../rdma-core KDIR=/lib/modules/$(newest_kernel)/build"
	install+=" BUILD_DIR=/root/build"
	before=$(list_files)

	refused "no rdma-core" "$install RDMA_CORE=/root" "set RDMA_CORE"
	refused "no kernel headers" "$install KDIR=/root" "no kernel headers"
	refused "another rdma-core" "cp -r rdma-core /tmp
		sed -i '/^set(PACKAGE_VERSION/s/\"[0-9]*/\"1/' /tmp/rdma-core/CMakeLists.txt
		$install RDMA_CORE=/tmp/rdma-core" "RDMA_CORE is rdma-core 1,"
	in_machine 'echo "# theirs" >/usr/lib/udev/rules.d/76-iw-cxgb3.rules'
	refused "to replace a file" "$install" "remove its package first"
	in_machine 'grep -q theirs /usr/lib/udev/rules.d/76-iw-cxgb3.rules; rm /usr/lib/udev/rules.d/76-iw-*'

	step "installing without DKMS" "$install DKMS=no"
	expect_module_for_each_kernel
	step "uninstalling the plain module" "$uninstall"
	expect_files "$before"
	expect_no_trace

	step "installing with DKMS over a plain module" "$install DKMS=no; $install
		[[ \$(dkms status iw-cxgb3) == *installed ]]
		[[ -z \$(git -C iw_cxgb3 status --porcelain --ignored) ]]"
	expect_module_for_each_kernel
	boot_and_ping
	step "uninstalling" "$uninstall"
	expect_files "$before"
	expect_no_trace

	step "installing again after a second kernel has come" "$install
		apt-get install -y -t trixie-backports linux-image-amd64 linux-headers-amd64
		$install"
	expect_module_for_each_kernel
	step "uninstalling from both kernels" "$uninstall"
	expect_no_trace
}

(($#)) || set -- deb source
for way; do
	[[ $way == deb || $way == source ]] || die "there is no way '$way' to install: choose deb or source"
done
can_be_root || die "this test needs root: install sudo, or run it as root"
mkdir -p "$cache/machine" "$cache/ccache" "$logs"
exec 9>"$cache/machine/lock"
flock 9
for way; do
	reset_machine
	"check_$way"
	say "passed: $way"
done
