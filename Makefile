# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Plain `make` builds the module for KDIR. Kbuild has the module's rules; ./t3lab has the lab's.

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= 6.12
KERNELS ?= 6.1 6.12 latest
FILTER ?= *

LAB = T3_KERNEL=$(KERNEL) ./t3lab
CTEST = $(LAB) exec -- ctest --test-dir build --parallel $(shell nproc) --output-on-failure --timeout 600
SYSTEM_TEST = $(LAB) exec -- build/tests/system_test

.PHONY: module provider clean help lab demo test test-unit test-cli test-system test-kernels \
	stress bench bench-cpu bench-plot bench-profile lint format install install-tools uninstall deb \
	test-packages test-ports
# Guests are slow enough with the processors to themselves.
.NOTPARALLEL:

module: ## build iw_cxgb3.ko for the kernel in KDIR
	@test -f $(KDIR)/Makefile || \
		{ echo "No kernel headers in $(KDIR): install them, or set KDIR." >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

provider: ## build the provider against the rdma-core tree in RDMA_CORE, or else in the lab
ifdef RDMA_CORE
	mkdir -p build/host-provider
	$(MAKE) -C tools/libcxgb3 O=$(CURDIR)/build/host-provider RDMA_CORE=$(abspath $(RDMA_CORE))
else
	$(LAB) build provider
endif

install: ## install the module, its udev rule and the provider for RDMA_CORE
	@KDIR='$(KDIR)' packaging/install.sh driver

install-tools: ## install t3verbs and t3emu under PREFIX
	@packaging/install.sh tools

uninstall: ## remove what install and install-tools put on this machine
	@packaging/install.sh uninstall

deb: ## build packages for Debian 13 in build/deb, and run lintian on them
	$(LAB) build provider
	$(LAB) exec --with debhelper,dh-dkms,lintian -- packaging/build-deb.sh

clean: ## remove what was built in this checkout; the lab's cache stays
	rm -rf build
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' -o -name Module.symvers \
		-o -name modules.order -o -name probes.h \) -exec rm -f {} +

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 16

lab:
	$(LAB) build --kernel $(KERNEL)

demo: ## boot two guests; show the device, a verified rping and a perftest table
	$(LAB) build --kernel $(KERNEL) programs t3lab-demo guest
	$(LAB) exec -- build/guest/t3lab-demo

test: test-unit test-system test-cli ## run every test but the slow ones

test-unit: lab ## run the tests that need no guest
	$(CTEST) --no-tests=error

test-system: lab ## run the tests in guests that match FILTER, on KERNEL
	$(SYSTEM_TEST) --gtest_filter='$(FILTER)$(if $(findstring -,$(FILTER)),:,-)*Slow*'

test-cli: lab ## test ./t3lab itself
	build/tests/t3lab_cli_test

KERNEL_TESTS = Cxgb3Interface.*:Rping.*:Perftest.*:Module.*:*Verbs*
KERNEL_TESTS_latest = :*Nvme*:*Nfs*
kernel_tests = $(if $(filter-out *,$(FILTER)),$(FILTER),$(KERNEL_TESTS)$(KERNEL_TESTS_$1))

test-kernels: ## build for each of KERNELS; run rping, perftest and t3verbs, or FILTER, on it
	$(foreach k,$(KERNELS),$(MAKE) test-system KERNEL=$k FILTER='$(call kernel_tests,$k)' &&) true

WAYS ?= deb source

test-packages: $(if $(filter deb,$(WAYS)),deb) ## install on a fresh machine in each of WAYS; boot it; remove
	$(LAB) build --with busybox-static kernel t3emu t3lab-runner t3lab-agent
	packaging/tests/check.sh $(WAYS)

test-ports: ## build for arm64, s390x, the kernel's tree and the newest rdma-core, or for PORTS
	$(LAB) exec --with gcc-aarch64-linux-gnu,libc6-dev-arm64-cross,g++-s390x-linux-gnu,qemu-user -- \
		tools/t3lab/ports/check.sh $(PORTS)

# With the fault tests that have no longer form.
STRESS_TESTS = *Slow*:Pressure.A*:WrongProcess.Harms*:WrongProcess.AnUnprivileged*
STRESS = $(SYSTEM_TEST) --gtest_filter='$(if $(filter-out *,$(FILTER)),$(FILTER),$(STRESS_TESTS))'

# $(call selects,WORD): a command that succeeds if a test with WORD in its name is to run.
selects = $(STRESS) --gtest_list_tests | grep -q $1

stress: lab ## run the slow tests, or those that match FILTER, on KERNEL
	@if $(call selects,Debug); then $(LAB) build --kernel debug guest; fi
	@if $(call selects,Sanitize); then $(LAB) build sanitized; fi
	$(if $(filter *,$(FILTER)),$(CTEST) --tests-regex fuzz --no-tests=error)
	$(STRESS)

PARTS ?= cpu costs lab

bench: ## measure PARTS: CPU, bus and kernel costs, and stock programs beside siw
	$(LAB) build --kernel $(KERNEL) programs guest kcost t3bench t3bench-calls t3cost
	$(LAB) exec -- build/bin/t3bench $(PARTS)

bench-cpu: ## count and time the provider's calls; needs no guest
	$(LAB) build provider t3bench t3bench-calls
	$(LAB) exec -- build/bin/t3bench cpu

bench-plot: ## draw the last `make bench` as Documentation/performance.svg
	$(LAB) exec --with gnuplot-nox -- gnuplot tools/bench/sizes.gnuplot

BYTES ?= 1048576

bench-profile: ## profile the emulators and QEMU during writes of BYTES
	$(LAB) build --kernel $(KERNEL) programs guest
	$(LAB) exec --with linux-perf -- tools/bench/profile.sh $(BYTES)

lint: ## run every linter, on PATHS or on everything
	$(LAB) exec -- tools/lint/lint.sh $(PATHS)

format: ## format the C++ in PATHS or everywhere, and C files named in PATHS
	$(LAB) exec -- tools/lint/format.sh $(PATHS)
