# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# make RDMA_CORE=DIR [O=DIR]
#
# The provider interface is private to rdma-core, so RDMA_CORE names the source of the libibverbs
# that will load the provider. That tree is only read. If it has been built in its folder build/,
# the provider links to the libibverbs there; otherwise to the installed one.
here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
top := $(abspath $(here)/../..)
O ?= $(top)/build/provider
PKG_CONFIG ?= pkg-config

ifeq ($(wildcard $(RDMA_CORE)/libibverbs/driver.h),)
$(error RDMA_CORE must name an rdma-core source tree; see Documentation/install.md)
endif
rdma_source := $(abspath $(RDMA_CORE))
rdma_setting = $(shell sed -n 's/^set.$1 "\([0-9]*\).*/\1/p' $(rdma_source)/CMakeLists.txt)
rdma_release := $(call rdma_setting,PACKAGE_VERSION)
library := $(O)/libcxgb3-rdmav$(call rdma_setting,IBVERBS_PABI_VERSION).so

generated := include/kernel-abi/ib_user_verbs.h
rdma_build := $(if $(wildcard $(rdma_source)/build/$(generated)),$(rdma_source)/build,$(O)/rdma-core)

# The private structures have changed between releases with the same ABI number, so neither the
# linker nor the loader would notice a wrong tree.
libibverbs := $(wildcard $(rdma_source)/build/lib/libibverbs.so)
ifeq ($(libibverbs),)
libibverbs := -libverbs
installed := $(word 3,$(subst ., ,$(shell $(PKG_CONFIG) --modversion libibverbs 2>/dev/null)))
ifeq ($(installed),)
$(error $(PKG_CONFIG) finds no libibverbs: install its development package)
else ifneq ($(installed),$(rdma_release))
$(error RDMA_CORE is rdma-core $(rdma_release), but the installed libibverbs is from $(installed))
endif
endif

CFLAGS ?= -O2 -g
flags := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -fPIC \
	-fno-strict-aliasing -fvisibility=hidden -D_GNU_SOURCE -DT3_PROVIDER -I$(top) \
	-isystem $(rdma_build)/include
# For compat.h.
flags += $(shell grep -qw ibv_fd_arr $(rdma_source)/libibverbs/driver.h && echo -DHAVE_IBV_FD_ARR)

sources := $(wildcard $(here)/*.c) $(addprefix $(top)/core/, cq.c cqe.c queue.c wq.c)
objects := $(sources:$(top)/%.c=$(O)/%.o)
# There, rdma-core's register accessors are not wholly inline.
ifneq ($(filter s390x-%,$(shell $(CC) -dumpmachine)),)
objects += $(O)/rdma-core-mmio.o
endif

$(library): $(objects)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,--no-undefined -o $@ $^ $(libibverbs)

$(O)/%.o: $(top)/%.c $(rdma_build)/$(generated) $(O)/rdma-core.used $(here)/Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/rdma-core-mmio.o: $(rdma_source)/util/mmio.c $(rdma_build)/$(generated) $(O)/rdma-core.used
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# CMake runs a make of its own, which must not inherit our variables.
$(O)/rdma-core/$(generated): $(O)/rdma-core.used
	rm -rf $(O)/rdma-core
	CC='$(CC)' MAKEFLAGS= cmake -S $(rdma_source) -B $(O)/rdma-core -Wno-dev -DNO_MAN_PAGES=1 \
		-DNO_PYVERBS=1 -DENABLE_RESOLVE_NEIGH=0 >$(O)/rdma-core.log
	MAKEFLAGS= cmake --build $(O)/rdma-core --target kern-abi >>$(O)/rdma-core.log

# Changes when RDMA_CORE does.
$(O)/rdma-core.used: FORCE
	@mkdir -p $(@D)
	@used='$(rdma_source) $(rdma_release)'; \
		[ "$$(cat $@ 2>/dev/null)" = "$$used" ] || { rm -f $(O)/libcxgb3-*.so; echo "$$used" >$@; }

.PHONY: FORCE
-include $(objects:.o=.d)
