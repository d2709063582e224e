#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# install.sh driver|tools|uninstall: what `make install`, `make install-tools` and `make uninstall`
# do. Documentation/install.md lists the variables.
#
# All is built before the system is touched. A record of each part's files lets a later version,
# or a checkout with other settings, remove exactly those. The parts are driver, tools and,
# without DKMS, module-RELEASE for each kernel.
set -euo pipefail
umask 022
# Settings reach us in the environment. As make's overrides they would disturb Kbuild and CMake.
unset MAKEFLAGS MFLAGS MAKELEVEL

records=/var/lib/iw_cxgb3
version=$(sed -n '1s/.*(\(.*\)).*/\1/p' debian/changelog)
destdir=${DESTDIR-}
unset DESTDIR

die() {
	echo "iw_cxgb3: $*" >&2
	exit 1
}

# remove_part PART
remove_part() {
	local record=$records/$1 path paths
	[[ -f $record ]] || return 0
	mapfile -t paths < <(tac "$record")
	for path in "${paths[@]}"; do
		[[ $path =~ ^/usr/src/iw-cxgb3-([^/]+)/dkms.conf$ ]] || continue
		[[ ! -d /var/lib/dkms/iw-cxgb3/${BASH_REMATCH[1]} ]] ||
			dkms remove "iw-cxgb3/${BASH_REMATCH[1]}" --all
	done
	for path in "${paths[@]}"; do
		if [[ -d $path ]]; then rmdir --ignore-fail-on-non-empty "$path"; else rm -f "$path"; fi
	done
	[[ ! -d /lib/modules/${1#module-}/kernel ]] || depmod "${1#module-}"
	rm "$record"
	rmdir --ignore-fail-on-non-empty "$records"
}

# refuse_foreign_files PART
refuse_foreign_files() {
	local path
	while read -r path; do
		[[ ! -e $path ]] || grep -qsxF "$path" "$records/$1" ||
			die "$path exists and is not from 'make install': remove its package first"
	done < <(find "$stage/$1" -type f -printf '/%P\n')
}

# put_in_place PART: replaces what an earlier run installed under that name.
put_in_place() {
	local path
	remove_part "$1"
	mkdir -p "$records"
	while read -r path; do
		[[ ! -d $path ]] || continue
		echo "$path" >>"$records/$1"
		if [[ -d $stage/$1$path ]]; then mkdir "$path"; else cp "$stage/$1$path" "$path"; fi
	done < <(find "$stage/$1" -mindepth 1 -printf '/%P\n')
}

install_parts() {
	local part
	chmod -R u+w,go=rX "$stage"
	if [[ $destdir ]]; then
		mkdir -p "$destdir"
		for part; do cp -r "$stage/$part"/. "$destdir"; done
	else
		for part; do refuse_foreign_files "$part"; done
		for part; do put_in_place "$part"; done
	fi
}

kernel_release() {
	sed -n 's/^#define UTS_RELEASE "\(.*\)"/\1/p' "$KDIR/include/generated/utsrelease.h" 2>/dev/null ||
		die "no kernel headers in $KDIR: install them, or set KDIR"
}

# The kernels for which DKMS has installed any version.
dkms_releases() {
	dkms status iw-cxgb3 | awk -F', ' '/: installed/ { print $(NF - 1) }' | sort -u
}

install_driver() {
	local release other other_releases use_dkms=${DKMS-}
	[[ -f ${RDMA_CORE-}/libibverbs/driver.h ]] ||
		die "set RDMA_CORE to the source of the installed rdma-core: see Documentation/install.md"
	case $use_dkms in
	yes) [[ $destdir ]] || command -v dkms >/dev/null || die "DKMS=yes, but dkms is not installed" ;;
	no) ;;
	'') if command -v dkms >/dev/null; then use_dkms=yes; else use_dkms=no; fi ;;
	*) die "DKMS must be yes or no" ;;
	esac
	[[ $use_dkms == yes && $destdir ]] || release=$(kernel_release)

	stage_provider
	stage_udev_rule
	if [[ $use_dkms == yes ]]; then
		stage_dkms_source
		if [[ -z $destdir ]]; then
			# DKMS builds only once the old modules are gone, so try first.
			stage_module "$KDIR" "$release"
			other_releases=$(dkms_releases | grep -vxF "$release") || true
		fi
		install_parts driver
	else
		stage_module "$KDIR" "$release"
		install_parts driver "module-$release"
	fi
	[[ -z $destdir ]] || return 0

	if [[ $use_dkms == yes ]]; then
		remove_part "module-$release"
		dkms install "iw-cxgb3/$version" -k "$release" --kernelsourcedir "$KDIR" ||
			die "DKMS did not build the module: see above; 'make uninstall' removes the rest"
		for other in $other_releases; do
			dkms install "iw-cxgb3/$version" -k "$other" ||
				echo "iw_cxgb3: Linux $other no longer has the module: see above" >&2
		done
	else
		depmod "$release"
	fi
	echo "iw_cxgb3: installed for Linux $release; restart the machine, or see Documentation/install.md"
}

uninstall() {
	local record
	[[ -z $destdir ]] || die "nothing is recorded in a DESTDIR: remove that folder instead"
	[[ -d $records ]] || echo "iw_cxgb3: 'make install' has put nothing on this machine"
	for record in "$records"/*; do
		remove_part "${record##*/}"
	done
}

[[ $destdir ]] || ((EUID == 0)) || die "run this as root, or set DESTDIR"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
stage=$scratch/stage
work=$(realpath -m "${BUILD_DIR:-$scratch}")
# shellcheck source=packaging/stage.sh
. packaging/stage.sh

case ${1-} in
driver) install_driver ;;
tools)
	stage_tools
	install_parts tools
	;;
uninstall) uninstall ;;
*) die "usage: packaging/install.sh driver|tools|uninstall" ;;
esac
