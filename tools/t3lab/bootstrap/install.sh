#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Adds items to the lab root. Runs inside it, as root, with the root writable.
#
#   PACKAGE[/SUITE]   a Debian package
#   kernel:NAME       a Debian kernel's image, headers and source
#   source:PACKAGE    a source tarball, into /usr/src/PACKAGE
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive INITRD=No

record=/var/lib/t3lab-items
declare -A kernel_suites=([6.12]=trixie [latest]=trixie-backports [6.1]=bookworm)

# behind METAPACKAGE SUITE: the versioned package that it stands for.
behind() {
	apt-cache show "$1/$2" | grep '^Depends:' | grep -o "${1%-amd64}-[0-9][^ ,]*" | sed -n 1p
}

install_kernel() {
	local name=$1 suite=${kernel_suites[$1]} image source
	image=$(behind linux-image-amd64 "$suite")
	source=$(behind linux-source "$suite")
	apt-get install -y "$image/$suite" "${image/image/headers}/$suite" "$source/$suite"
	mkdir -p "/usr/src/kernels/$name"
	echo "${image#linux-image-}" >"/usr/src/kernels/$name/release"
	ln -sfn "../../$source.tar.xz" "/usr/src/kernels/$name/source.tar.xz"
}

install_source() {
	mkdir -p "/usr/src/$1"
	(cd "/usr/src/$1" && apt-get source --download-only --tar-only "$1/trixie")
}

install_packages() {
	local package plain=()
	for package; do
		[[ $package == *-backports ]] || plain+=("$package")
	done
	apt-get install -y "${plain[@]}"
	for package; do
		[[ $package != *-backports ]] || apt-get install -y -t "${package#*/}" "${package%/*}"
	done
}

touch "$record"
# Another t3lab may have installed some while this one waited for the lock.
mapfile -t items < <(printf '%s\n' "$@" | grep -vxFf "$record")
((${#items[@]})) || exit 0
mapfile -t packages < <(printf '%s\n' "${items[@]}" | grep -vE '^(kernel|source):')

dpkg --configure -a
apt-get update
install_packages "${packages[@]}"
for item in "${items[@]}"; do
	case $item in
	kernel:*) install_kernel "${item#*:}" ;;
	source:*) install_source "${item#*:}" ;;
	esac
done
apt-get clean
printf '%s\n' "${items[@]}" >>"$record"
