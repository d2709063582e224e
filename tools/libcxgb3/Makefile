# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# make RDMA_CORE=DIR [O=DIR]
#
# The provider interface is private to rdma-core, so RDMA_CORE names a source tree that has been
# configured into its folder build/, with the target kern-abi built. It must be the source of the
# installed libibverbs.
here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
top := $(abspath $(here)/../..)
O ?= $(top)/build/provider

rdma_include := $(RDMA_CORE)/build/include
ifeq ($(wildcard $(rdma_include)/config.h),)
$(error RDMA_CORE must name a configured rdma-core source tree; see Documentation/install.md)
endif
abi := $(shell sed -n 's/.*define IBVERBS_PABI_VERSION *\([0-9]*\).*/\1/p' $(rdma_include)/config.h)
library := $(O)/libcxgb3-rdmav$(abi).so

CFLAGS ?= -O2 -g
flags := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -fPIC \
	-fno-strict-aliasing -fvisibility=hidden -D_GNU_SOURCE -DT3_PROVIDER -I$(top) \
	-isystem $(rdma_include)

sources := $(wildcard $(here)/*.c) $(addprefix $(top)/core/, cq.c cqe.c queue.c wq.c)
objects := $(sources:$(top)/%.c=$(O)/%.o)

$(library): $(objects)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,--no-undefined -o $@ $^ -libverbs

$(O)/%.o: $(top)/%.c $(rdma_include)/config.h $(here)/Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(objects:.o=.d)
