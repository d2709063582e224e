#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# format.sh [PATH...]: formats C++, and those C files that are named one by one.
set -euo pipefail
# shellcheck source=tools/lint/files.sh
. tools/lint/files.sh

files=$(project_files "$@")
for file in $files; do
	case $(language "$file") in
	c++) clang-format -i "$file" ;;
	*-c) [[ " $* " != *" $file "* ]] || clang-format -i -style=file:tools/lint/kernel.clang-format "$file" ;;
	esac
done
