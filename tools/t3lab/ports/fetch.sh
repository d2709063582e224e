# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Fetches and unpacks what the ports need. Runs in the lab root, and leaves it as it is.

# once DIRECTORY WHAT COMMAND...: has the command fill the directory, unless it has before.
once() {
	local dir=$1 what=$2
	shift 2
	[[ ! -e $dir/.complete ]] || return 0
	rm -rf "$dir"
	mkdir -p "$dir"
	(cd "$dir" && quietly "$dir.log" "$what" "$@")
	touch "$dir/.complete"
}

# use_archive deb|deb-src SUITE ARCHITECTURE: points apt at this part of the lab's mirror alone.
use_archive() {
	local state=/tmp/apt-$1-$2-$3
	mkdir -p "$state/lists/partial"
	awk -v type="$1" -v suite="$2" '$1 == "deb" { print type, $2, suite, "main"; exit }' \
		/etc/apt/sources.list >"$state/sources.list"
	apt_options=(
		-o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::State::Lists=$state/lists"
		-o "Dir::Cache=$state" -o Dir::State::status=/dev/null -o Acquire::Languages=none
		-o "APT::Architecture=$3" -o "APT::Architectures=$3" -o "APT::Default-Release=$2"
	)
	apt-get "${apt_options[@]}" update
}

unpack_packages() {
	local package
	apt-get "${apt_options[@]}" download "$@" || return
	for package in *.deb; do
		dpkg --extract "$package" . && rm "$package" || return
	done
}

fetch_test_libraries() {
	use_archive deb trixie s390x && unpack_packages libgtest-dev libgmock-dev librapidcheck-dev
}

# Debian's headers for arm64, with this machine's Kbuild programs.
fetch_arm64_headers() {
	local headers version
	use_archive deb trixie arm64 || return
	headers=$(apt-cache "${apt_options[@]}" depends linux-headers-arm64 |
		grep -om1 'linux-headers-[0-9][^ :]*') || return
	version=${headers#linux-headers-}
	version=${version%-arm64}
	unpack_packages "$headers" "linux-headers-$version-common" &&
		use_archive deb trixie amd64 && unpack_packages "linux-kbuild-$version" &&
		sed -i "s| /usr/src/| $PWD/usr/src/|" "usr/src/$headers/Makefile" &&
		ln -s "usr/src/$headers" headers
}

unpack_linux() {
	tar -x -I 'xz -T0' -f /usr/src/kernels/6.12/source.tar.xz --strip-components=1 \
		--exclude='*/drivers/gpu/drm/amd/include' --exclude='*/Documentation/devicetree' \
		--exclude='*/arch/*/boot/dts' --exclude='*/tools/testing'
}

# build_libibverbs TARBALL COMPILER
build_libibverbs() {
	tar -xf "$1" --strip-components=1 &&
		PKG_CONFIG_LIBDIR=/dev/null cmake -GNinja -B build -DCMAKE_SYSTEM_NAME=Linux \
			-DCMAKE_C_COMPILER="$2" -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 \
			-DNO_MAN_PAGES=1 -DNO_PYVERBS=1 -DENABLE_RESOLVE_NEIGH=0 &&
		ninja -C build -j"$(nproc)" ibverbs
}

fetch_newest_rdma_core() {
	use_archive deb-src sid amd64 &&
		apt-get "${apt_options[@]}" source --download-only --tar-only rdma-core
}
