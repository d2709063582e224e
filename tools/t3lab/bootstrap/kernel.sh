# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Prepares /cache/kernels/NAME, once for all checkouts. Runs in the lab root.
#
#   release  vmlinuz  headers/  modules/   the kernel
#   source/                                the parts of its source that the project reads
#   siw.ko                                 soft-iWARP, which Debian does not build

unpack_source() {
	rm -rf "$2/source"
	mkdir -p "$2/source"
	tar -x -I 'xz -T0' -f "$1" -C "$2/source" --strip-components=1 --wildcards --no-wildcards-match-slash \
		'*/drivers/infiniband' '*/drivers/net/ethernet/chelsio' '*/include' '*/scripts' \
		'*/Documentation/dev-tools/checkpatch.rst'
}

build_siw() {
	local work=/tmp/siw
	rm -rf "$work"
	cp -r "$1/source/drivers/infiniband/sw/siw" "$work"
	make -j"$(nproc)" -C "$1/headers" M="$work" CONFIG_RDMA_SIW=m CONFIG_DEBUG_INFO_BTF_MODULES= modules &&
		strip -g -o "$1/siw.ko" "$work/siw.ko"
}

prepare_debian_kernel() {
	local name=$1 dir=/cache/kernels/$1 release
	release=$(<"/usr/src/kernels/$name/release")
	is_current "$dir/release" "$release" && return
	rm -rf "$dir"
	mkdir -p "$dir"
	ln -s "/boot/vmlinuz-$release" "$dir/vmlinuz"
	ln -s "/usr/lib/modules/$release/build" "$dir/headers"
	ln -s "/usr/lib/modules/$release" "$dir/modules"
	quietly "$dir/log" "unpacking the source of Linux $release" \
		unpack_source "/usr/src/kernels/$name/source.tar.xz" "$dir"
	quietly "$dir/log" "building siw for Linux $release" build_siw "$dir"
	echo "$release" >"$dir/release"
}

configure_debug_kernel() {
	local config=/src/tools/t3lab/bootstrap/debug.config dropped
	make tinyconfig && scripts/kconfig/merge_config.sh -m .config "$config" && make olddefconfig || return
	dropped=$(grep '^CONFIG_' "$config" | grep -v '=n$' | grep -vxFf .config) || return 0
	echo "Kconfig dropped: $dropped"
	return 1
}

# The tree stays, as the headers that modules build against. An interrupted build resumes.
build_debug_kernel() (
	local dir=$1 tarball=$2
	if ! is_current "$dir/headers/.tarball" "$tarball"; then
		rm -rf "$dir/headers"
		mkdir -p "$dir/headers"
		tar -x -I 'xz -T0' -f /usr/src/kernels/6.12/source.tar.xz -C "$dir/headers" --strip-components=1 || exit
		echo "$tarball" >"$dir/headers/.tarball"
	fi
	cd "$dir/headers" && configure_debug_kernel && make -j"$(nproc)" bzImage modules &&
		make INSTALL_MOD_PATH="$dir" modules_install || exit
	ln -sfn headers "$dir/source"
	ln -sfn headers/arch/x86/boot/bzImage "$dir/vmlinuz"
	ln -sfn "lib/modules/$(<include/config/kernel.release)" "$dir/modules"
	cp drivers/infiniband/sw/siw/siw.ko "$dir/siw.ko"
)

prepare_debug_kernel() {
	local dir=/cache/kernels/debug base inputs
	base=$(</usr/src/kernels/6.12/release)
	inputs=$base-$(grep '^CONFIG_' tools/t3lab/bootstrap/debug.config | digest)
	is_current "$dir/inputs" "$inputs" && return
	mkdir -p "$dir"
	quietly "$dir/log" "building the debug kernel, which takes long but happens once" \
		build_debug_kernel "$dir" "$base"
	cp "$dir/headers/include/config/kernel.release" "$dir/release"
	echo "$inputs" >"$dir/inputs"
}

# prepare_kernel NAME
prepare_kernel() {
	mkdir -p /cache/kernels
	(
		flock 9
		if [[ $1 == debug ]]; then prepare_debug_kernel; else prepare_debian_kernel "$1"; fi
	) 9>"/cache/kernels/$1.lock"
}
