# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A Debian 13 installation that knows nothing of this project. It is administered in a container,
# where compilers run at full speed, and boots in the lab's guests. Runs on the host.

: "${cache:?}" "${checkout:?}"
machine=$cache/machine/root
machine_packages=(systemd udev kmod iproute2 linux-image-amd64 linux-headers-amd64 ccache)
pristine=$cache/machine/pristine-$(echo "${root:?}" "${machine_packages[@]}" | digest)

# enter_machine ROOT COMMAND: in bash, as root, with the checkout read-only at /mnt.
enter_machine() {
	as_root bwrap --bind "$1" / --dev /dev --proc /proc --perms 1777 --tmpfs /tmp --tmpfs /run \
		--ro-bind-try /etc/resolv.conf /etc/resolv.conf --ro-bind-try /etc/hosts /etc/hosts \
		--ro-bind "$checkout" /mnt --bind "$cache/ccache" /cache --chdir /root \
		--unshare-pid --die-with-parent --cap-add ALL --clearenv \
		--setenv PATH /usr/sbin:/usr/bin --setenv HOME /root --setenv LANG C.UTF-8 \
		--setenv DEBIAN_FRONTEND noninteractive --setenv INITRD No \
		--setenv DEBIAN_KERNEL_USE_CCACHE 1 --setenv CCACHE_DIR /cache \
		bash -euo pipefail -c "$2"
}

in_machine() {
	enter_machine "$machine" "$1"
}

create_pristine_machine() {
	as_root rm -rf --one-file-system "$cache"/machine/pristine-*
	bootstrap_root "$pristine.new" "${T3LAB_MIRROR:-$(host_mirror)}" "$cache/apt.conf" &&
		enter_machine "$pristine.new" \
			"apt-get update; apt-get install -y ${machine_packages[*]}; apt-get clean" &&
		mv "$pristine.new" "$pristine"
}

reset_machine() {
	need_host_tool mmdebstrap mmdebstrap
	[[ -d $pristine ]] ||
		quietly "$cache/machine/log" "installing Debian 13 afresh" create_pristine_machine
	as_root rm -rf --one-file-system "$machine"
	as_root cp -a "$pristine" "$machine"
}

newest_kernel() {
	find "$machine/usr/lib/modules" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -V | tail -n 1
}

# boot_and_ping: starts two hosts from the machine as it is now, with its newest kernel.
boot_and_ping() {
	((EUID == 0)) || give_cache_to_user
	"$checkout/t3lab" exec -- packaging/tests/boot.sh /cache/machine/root "$(newest_kernel)"
}
