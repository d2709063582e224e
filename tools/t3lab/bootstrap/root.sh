# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Creates, extends and enters the Debian 13 root. Runs on the host.

checkout=$(realpath "${BASH_SOURCE[0]%/*}/../../..")
cache=$(realpath -m "${T3LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/t3lab}")

have() {
	command -v "$1" >/dev/null
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo --preserve-env=http_proxy,https_proxy "$@"
	fi
}

can_be_root() {
	((EUID == 0)) || have sudo
}

# need_host_tool PROGRAM PACKAGE
need_host_tool() {
	have "$1" && return
	if ! have apt-get || ! can_be_root; then
		die "$1 is missing: install the package $2 and try again"
	fi
	say "installing $2 on this machine"
	as_root apt-get update -qq >&2 || true
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$2" >&2 </dev/null ||
		die "$1 is missing: install the package $2 and try again"
}

host_mirror() {
	local codename uri
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016 # apt expands these
	uri=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
		awk -v suite="$codename" '$1 == suite && $2 == "main" && !seen++ { print $3 }')
	if [[ $uri == mirror+file:* ]]; then
		uri=${uri#mirror+file:}
		uri=$(awk '/^[a-z]/ { print $1; exit }' "${uri%/}")
	fi
	[[ $uri ]] || die "apt names no Debian mirror: set T3LAB_MIRROR to the URL of one"
	echo "$uri"
}

# Any change to this function gives a new root.
bootstrap_root() {
	local target=$1 mirror=$2 settings=$3
	as_root mmdebstrap --mode=root --variant=apt --include=ca-certificates \
		--aptopt="$settings" \
		--aptopt='APT::Install-Recommends "false"' \
		--aptopt='APT::Default-Release "trixie"' \
		--aptopt='APT::Sandbox::User "root"' \
		--dpkgopt=force-unsafe-io \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--customize-hook="mkdir '$target/src' '$target/cache' '$target/share'" \
		--customize-hook="printf '#!/bin/sh\nexit 101\n' >'$target/usr/sbin/policy-rc.d'" \
		--customize-hook="chmod +x '$target/usr/sbin/policy-rc.d'" \
		--customize-hook="touch '$target/etc/hosts'" \
		trixie "$target" \
		"deb $mirror trixie main" "deb-src $mirror trixie main" \
		"deb $mirror trixie-backports main" "deb $mirror bookworm main"
}

root=$cache/root-$(declare -f bootstrap_root | tr -d ' \t\n;' | digest)

create_root() {
	local mirror
	can_be_root || die "creating the lab needs root: install sudo, or run this as root"
	need_host_tool mmdebstrap mmdebstrap
	mirror=${T3LAB_MIRROR:-$(host_mirror)}
	apt-config dump | { grep -E '^Acquire::(Check-Valid-Until|Check-Date|https?::Proxy) ' || true; } \
		>"$cache/apt.conf"
	as_root rm -rf --one-file-system "$root.new"
	quietly "$cache/root.log" "creating the Debian 13 root in $cache" \
		bootstrap_root "$root.new" "$mirror" "$cache/apt.conf"
	mv "$root.new" "$root"
}

sandbox=(
	--dev /dev --proc /proc --ro-bind /sys /sys --perms 1777 --tmpfs /tmp
	--ro-bind-try /etc/resolv.conf /etc/resolv.conf --ro-bind-try /etc/hosts /etc/hosts
	--bind "$checkout" /src --bind "$cache" /cache --chdir /src
	--unshare-pid --die-with-parent --clearenv
	--setenv PATH /src/build/bin:/usr/sbin:/usr/bin --setenv HOME /tmp --setenv LANG C.UTF-8
	--setenv CCACHE_DIR /cache/ccache --setenv T3LAB_CHECKOUT "$checkout"
)
for name in TERM CI http_proxy https_proxy "${!GTEST_@}" "${!T3_@}" "${!RC_@}"; do
	[[ -v $name ]] && sandbox+=(--setenv "$name" "${!name}")
done

# The bubblewrap command that enters the root, read-only, without privileges.
enter=(bwrap --ro-bind "$root" / "${sandbox[@]}" --dev-bind-try /dev/kvm /dev/kvm)
((EUID == 0)) || enter+=(--unshare-user --uid 0 --gid 0)

# extend_root ITEM...: see install.sh for the items. Does nothing for those already there.
extend_root() {
	local item missing=()
	local -A installed=()
	if [[ -f $root/var/lib/t3lab-items ]]; then
		while read -r item; do installed[$item]=1; done <"$root/var/lib/t3lab-items"
	fi
	for item; do
		[[ ${installed[$item]-} ]] || missing+=("$item")
	done
	((${#missing[@]})) || return 0

	mkdir -p "$cache"
	(
		flock -n 9 || { say "waiting for another t3lab to finish installing" && flock 9; }
		[[ -d $root ]] || create_root
		((EUID == 0)) || trap give_cache_to_user EXIT
		item=${missing[*]}
		((${#missing[@]} < 6)) || item="${#missing[@]} packages (a few minutes)"
		quietly "$cache/install.log" "installing $item" \
			as_root bwrap --bind "$root" / "${sandbox[@]}" --cap-add ALL \
			tools/t3lab/bootstrap/install.sh "${missing[@]}"
	) 9>"$cache/root.lock"
}

# The user is root inside the sandbox, so guests then see these files as root's.
give_cache_to_user() {
	as_root find "$cache" -xdev ! -user "$EUID" -exec chown -h "$EUID:$(id -g)" {} +
}

# prepare_root [ITEM...]: the standard contents and these.
prepare_root() {
	local standard
	need_host_tool bwrap bubblewrap
	need_host_tool flock util-linux
	read -r -d '' -a standard < <(sed 's/#.*//' "$checkout/tools/t3lab/bootstrap/packages.txt") || true
	extend_root "${standard[@]}" kernel:6.12 source:rdma-core "$@"
}
