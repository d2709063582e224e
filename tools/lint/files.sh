# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Which language each file of the project is in.

# project_files [PATH...]
project_files() {
	find "${@:-.}" \( -name .git -o -path ./build -o -path build \) -prune -o \
		-type f ! -name '*.mod.c' ! -name probes.h -print | sed 's|^\./||' | sort
}

# language FILE: c++, kernel-c, user-c, shell or nothing.
language() {
	case $1 in
	*.cpp | *.hpp) echo c++ ;;
	tools/*/kernel/*.[ch]) echo kernel-c ;;
	tools/libcxgb3/*.[ch] | core/port_user.h | tools/bench/calls/fake_kernel.h | tools/*.c | core/tests/*.c) echo user-c ;;
	tools/*.h | core/tests/*.h) echo c++ ;;
	*.[ch]) echo kernel-c ;;
	*.sh) echo shell ;;
	*) if head -c 64 "$1" | grep -qaE '^#!.*[/ ](ba)?sh\b'; then echo shell; fi ;;
	esac
}
