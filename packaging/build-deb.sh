#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Builds the Debian packages into build/deb and has lintian check them. Runs in the lab root.
set -euo pipefail

# dpkg writes beside the source, and ccache wants the same path each time.
source=/tmp/deb/iw-cxgb3
mkdir -p "$source"
tar -c --exclude=./build --exclude-vcs --exclude-vcs-ignores . | tar -x -C "$source"

export RDMA_CORE=/cache/rdma-core CMAKE_CXX_COMPILER_LAUNCHER=ccache
env -C "$source" dpkg-buildpackage --no-sign

rm -rf build/deb
mkdir -p build/deb
cp /tmp/deb/*.deb build/deb
lintian --allow-root --fail-on error,warning /tmp/deb/*.changes
ls -1 build/deb/*.deb
