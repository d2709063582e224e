#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# boot.sh ROOT RELEASE: boots two guests from ROOT, under its own kernel, systemd and udev, and runs
# guest/ping.sh on them. Runs in the lab root.
set -euo pipefail
# shellcheck source=tools/t3lab/bootstrap/guest.sh
. tools/t3lab/bootstrap/guest.sh

root=$1 release=$2
guest=packaging/tests/guest
output=build/guest/installed
tree=/tmp/initramfs

mkdir -p "$output" "$tree"/{bin,dev,modules,lab,scratch,root} /tmp/kernel /tmp/share
ln -s "$root/lib" /tmp/kernel/lib
echo "$release" >/tmp/kernel/release
number=10
for file in $(module_files /tmp/kernel "${boot_modules[@]}"); do
	unpack_module "$file" "$tree/modules/$((number++)).ko"
done
cp /usr/bin/busybox "$tree/bin"
cp "$guest/init" "$tree"
echo "$root" >"$tree/root-path"

# All that the guests get from the checkout: the lab's means of running a command.
install -D -t "$tree/upper/src" build/guest/t3lab-agent "$guest/ping.sh"
install -D -t "$tree/upper/src/tools/t3lab/guest" "$guest/bring-up.sh"
install -Dm644 -t "$tree/upper/etc/systemd/system" "$guest/t3lab-agent.service"

(cd "$tree" && find . | cpio -o -H newc -R 0:0 --quiet) >"$output/initramfs"
rm -f "$output/kernel"
/cache/kernels/6.12/source/scripts/extract-vmlinux "$root/boot/vmlinuz-$release" >"$output/kernel"

exec build/guest/t3lab-runner run --kernel installed --share /tmp/share --timeout 240 \
	-a "/src/ping.sh server $release" -b "/src/ping.sh client $release"
