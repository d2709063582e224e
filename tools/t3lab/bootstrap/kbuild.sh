# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Kbuild writes beside its sources, so each kernel builds in a tree of links to them.

# module_sources DIRECTORY: the files of the module whose Kbuild is there.
module_sources() {
	local roots=("$1")
	[[ ! -d $1/hal ]] || roots=("$1"/{Kbuild,include,core,hal,cxgb3,scripts})
	find "${roots[@]}" -name tests -prune -o -type f ! -name '.*' ! -name '*.o' ! -name '*.ko' \
		! -name '*.mod*' ! -name Module.symvers ! -name modules.order -print 2>/dev/null | sort || true
}

# link_sources TREE DIRECTORY
link_sources() {
	local file link
	for file in $(module_sources "$2"); do
		link=$1/${file#"$2"/}
		[[ -d ${link%/*} ]] || mkdir -p "${link%/*}"
		[[ -L $link ]] || ln -sf "$file" "$link"
	done
	find "$1" -xtype l -lname "$2/*" -delete
}
