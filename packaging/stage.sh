# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Builds each part in $work and lays its files out in $stage/PART, as they will lie under /.

: "${work:?}" "${stage:?}" "${version:?}"
jobs=$(nproc)

# copy_module_source DIRECTORY
copy_module_source() {
	mkdir -p "$1"
	find Kbuild include core hal cxgb3 scripts \( -name tests -o -name fuzz \) -prune -o -type f \
		\( -name Kbuild -o -name '*.[ch]' -o -name '*.sh' -o -name '*.awk' \) ! -name '*.mod.c' \
		-exec cp --parents -t "$1" {} +
}

stage_dkms_source() {
	local source=$stage/driver/usr/src/iw-cxgb3-$version
	copy_module_source "$source"
	sed "s/#MODULE_VERSION#/$version/" packaging/dkms.conf >"$source/dkms.conf"
}

# stage_module HEADERS RELEASE
stage_module() {
	copy_module_source "$work/module"
	make -s -j"$jobs" -C "$1" M="$work/module" modules
	install -Dm644 -t "$stage/module-$2/lib/modules/$2/updates" "$work/module/iw_cxgb3.ko"
}

stage_udev_rule() {
	install -Dm644 -t "$stage/driver/usr/lib/udev/rules.d" packaging/76-iw-cxgb3.rules
}

stage_provider() {
	local libdir
	make -s -j"$jobs" -C tools/libcxgb3 O="$work/provider" RDMA_CORE="$(realpath "$RDMA_CORE")"
	libdir=$("${PKG_CONFIG:-pkg-config}" --variable=libdir libibverbs) ||
		die "pkg-config finds no libibverbs: install its development package"
	install -Dm644 -t "$stage/driver$libdir/libibverbs" "$work"/provider/libcxgb3-rdmav*.so
	# Not cxgb3.driver, which Debian's ibverbs-providers removes as an obsolete file of its own.
	install -Dm644 /dev/stdin "$stage/driver/etc/libibverbs.d/iw_cxgb3.driver" <<<"driver cxgb3"
}

stage_tools() {
	local tool
	for tool in t3emu t3verbs; do
		cmake -S "tools/$tool" -B "$work/$tool" --no-warn-unused-cli -DBUILD_TESTING=OFF \
			-DCMAKE_INSTALL_PREFIX="${PREFIX:-/usr/local}" \
			-DCMAKE_INSTALL_DOCDIR=share/doc/iw-cxgb3-tools \
			-DCMAKE_CXX_FLAGS="${CPPFLAGS-} ${CXXFLAGS:--O2}" -DCMAKE_CXX_FLAGS_RELWITHDEBINFO=
		cmake --build "$work/$tool" --parallel "$jobs" --target "$tool"
		DESTDIR=$stage/tools cmake --install "$work/$tool" >/dev/null
	done
}
