#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# lint.sh [PATH...]: runs every linter on these files and directories. Runs in the lab root.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tools/lint/files.sh
. tools/lint/files.sh
# shellcheck source=tools/t3lab/bootstrap/kbuild.sh
. tools/t3lab/bootstrap/kbuild.sh

# One line for each compiled file: its name, then the project's headers that it includes.
find_includes() {
	clang-scan-deps-22 -compilation-database build/compile_commands.json |
		awk '{ for (i = 1; i <= NF; i++) {
				if ($i ~ /:$/) printf "\n"
				else if (sub("^/src/", "", $i)) printf "%s ", $i
			} } END { printf "\n" }'
}

# Prints the arguments for check.sh, a line for each run.
plan() {
	local file includes modules=()
	includes=$(find_includes)
	for file; do
		case $(language "$file") in
		c++)
			echo clang_format "$file" .clang-format
			[[ $file != *.cpp ]] ||
				echo clang_tidy "$(grep -m1 "^$file " <<<"$includes" || echo "$file")" .clang-tidy
			;;
		kernel-c)
			echo checkpatch "$file"
			case $file in
			tools/bench/*) modules[2]=tools/bench/kernel ;;
			tools/*) modules[1]=tools/t3verbs/kernel ;;
			*) modules[0]=. ;;
			esac
			;;
		user-c) echo checkpatch_user "$file" ;;
		shell) echo shell_check "$file" "$(sed -n 's/^# shellcheck source=//p' "$file" | xargs)" "$file" ;;
		esac
	done
	for file in "${modules[@]}"; do
		[[ ! -f $file/Kbuild ]] || echo sparse_and_warnings "$file/Kbuild" "$(module_sources "$file" | xargs)"
	done
}

tools/t3lab/bootstrap/build.sh 6.12 kernel provider build.ninja
mkdir -p /cache/lint
listed=$(project_files "$@")
mapfile -t files <<<"$listed"
checks=$(plan "${files[@]}")
if ! xargs -r -L1 -P"$(nproc)" tools/lint/check.sh <<<"$checks"; then
	echo "lint: there are findings above" >&2
	exit 1
fi
echo "lint: no findings in $(grep -c . <<<"$checks") checks"
