# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Makes build/guest/KERNEL: the kernel and the initramfs that guests boot. Runs in the lab root.

boot_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay)
# Every guest loads these, and unpacking them there takes ten times as long.
common_modules=(cxgb3 virtio_net rdma_ucm libcrc32c crc32c_generic)

# module_files KERNEL_DIR MODULE...: with their dependencies, in loading order.
module_files() {
	local dir=$1 base=/
	shift
	[[ ! -d $dir/lib/modules ]] || base=$dir
	modprobe -C /dev/null -d "$base" -S "$(<"$dir/release")" --show-depends -aq "$@" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }'
}

unpack_module() {
	if [[ $1 == *.xz ]]; then xz -dc "$1"; else cat "$1"; fi >"$2"
}

# QEMU starts an ELF kernel at its PVH entry, which saves unpacking it in the guest.
unpack_kernel() {
	[[ -s $1/vmlinux ]] && return
	"$1/source/scripts/extract-vmlinux" "$1/vmlinuz" >"$1/vmlinux.$$"
	mv "$1/vmlinux.$$" "$1/vmlinux"
}

# index_modules KERNEL_DIR INDEX_DIR OUR_MODULE...: INDEX_DIR gets what differs from the kernel's
# own module directory: unpacked copies, and depmod's files with our modules in them.
index_modules() {
	local dir=$1 index=$2 release stage file path
	shift 2
	release=$(<"$dir/release")
	stage=/tmp/depmod/lib/modules/$release
	rm -rf /tmp/depmod "$index.new"
	mkdir -p "$stage/updates" "$index.new"
	cp -rs "$dir/modules/kernel" "$dir"/modules/modules.{order,builtin,builtin.modinfo} "$stage"
	rm -rf "$stage/kernel/drivers/infiniband/sw/siw"
	for file in $(module_files "$dir" "${common_modules[@]}"); do
		path=kernel/${file#*/"$release"/kernel/}
		rm "$stage/$path"
		unpack_module "$file" "$stage/${path%.xz}"
	done
	ln -s "$@" "$stage/updates"
	depmod -b /tmp/depmod "$release"
	(cd "$stage" && find . -type f -exec cp --parents -t "$index.new" {} +)
	mv "$index.new" "$index"
}

# The files that a guest's root has beyond the lab root's, as links to them.
lay_out_overlay() {
	local dir=$1 index=$2 upper=$3 modules
	shift 3
	modules=$upper/usr/lib/modules/$(<"$dir/release")
	mkdir -p "$modules/updates" "$upper"/{etc/libibverbs.d,usr/lib/x86_64-linux-gnu/libibverbs}
	[[ ! -d $dir/lib/modules ]] || cp -rs "$dir/modules/kernel" "$modules"
	cp -rsf "$index"/* "$modules"
	ln -s "$@" "$modules/updates"
	printf '127.0.0.1 localhost\n::1 localhost\n192.0.2.1 a\n192.0.2.2 b\n' >"$upper/etc/hosts"
	: >"$upper/etc/resolv.conf"
	compgen -G '/src/build/provider/*.so' >/dev/null || return 0
	ln -s /src/build/provider/*.so "$upper/usr/lib/x86_64-linux-gnu/libibverbs"
	echo "driver cxgb3" >"$upper/etc/libibverbs.d/iw_cxgb3.driver"
}

make_initramfs() {
	local dir=$1 index=$2 output=$3 tree=/tmp/initramfs file number=10
	shift 3
	rm -rf "$tree"
	mkdir -p "$tree/modules"
	cp build/guest/t3lab-agent "$tree/init"
	for file in $(module_files "$dir" "${boot_modules[@]}"); do
		unpack_module "$file" "$tree/modules/$((number++)).ko"
	done
	lay_out_overlay "$dir" "$index" "$tree/upper" "$@"
	chmod -R u=rwX,go=rX "$tree"
	(cd "$tree" && find . | cpio -o -H newc -R 0:0 --quiet) >"$output.new"
	mv "$output.new" "$output"
}

# prepare_guest KERNEL
prepare_guest() {
	local dir=/cache/kernels/$1 output=build/guest/$1 ours file index inputs
	ours=("$dir/siw.ko")
	for file in "/src/build/module/$1/iw_cxgb3.ko" "/src/build/kverbs/$1/t3kverbs.ko"; do
		[[ ! -f $file ]] || ours+=("$file")
	done
	index=$dir/index-$({
		declare -f index_modules && echo "${common_modules[@]}" "${ours[@]}"
		stat -c %Y "$dir/release"
		modinfo -F depends "${ours[@]}" && modinfo -F alias "${ours[@]}"
	} | digest)
	inputs=$({
		cat tools/t3lab/bootstrap/guest.sh build/guest/t3lab-agent
		echo "$index" build/provider/*.so
	} | digest)
	[[ -d $index ]] && is_current "$output/.inputs" "$inputs" && return

	say "preparing guests for --kernel $1"
	(
		flock 9
		unpack_kernel "$dir"
		[[ -d $index ]] || index_modules "$dir" "$index" "${ours[@]}"
	) 9>"$dir.lock"
	mkdir -p "$output"
	ln -sf "$dir/vmlinux" "$output/kernel"
	# With KASAN, the PVH entry crashes before it has a console.
	[[ $1 != debug ]] || ln -sf "$dir/vmlinuz" "$output/kernel"
	make_initramfs "$dir" "$index" "$output/initramfs" "${ours[@]}"
	echo "$inputs" >"$output/.inputs"
}
