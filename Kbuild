# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Out of tree there is no Kconfig symbol.
ifneq ($(KBUILD_EXTMOD),)
CONFIG_INFINIBAND_CXGB3 := m
endif

obj-$(CONFIG_INFINIBAND_CXGB3) += iw_cxgb3.o

iw_cxgb3-y := $(addprefix core/, cpl_build.o cpl_parse.o cq.o cqe.o mem.o mpa.o queue.o \
		terminate.o wq.o wr.o)
iw_cxgb3-y += $(addprefix hal/, adapter.o client.o ctrl_qp.o inspect.o offload.o offload_l2.o \
		offload_server.o offload_tcp.o ring.o)
iw_cxgb3-y += $(addprefix cxgb3/, context.o cq.o cq_event.o debugfs.o device.o doorbell.o \
		dump.o event.o held.o main.o mapping.o mr.o params.o pd.o post.o qp.o qp_state.o \
		qpid.o report.o resource.o stats.o)
iw_cxgb3-y += $(addprefix cxgb3/cm/, accept.o close.o cm.o conn.o connect.o details.o listen.o \
		port.o report.o route.o stream.o trace.o)

# Before Linux 6.10, $(src) is relative to $(srctree) for code inside the tree.
c3iw_src := $(abspath $(if $(KBUILD_EXTMOD),$(src),$(firstword $(wildcard $(srctree)/$(src)) $(src))))

ccflags-y += -I$(c3iw_src) -I$(obj)
CFLAGS_cxgb3/cm/trace.o := -I$(c3iw_src)/cxgb3/cm

# probes.h defines HAVE_NAME for each scripts/probes/NAME.c that this kernel compiles.
c3iw_probes := $(wildcard $(c3iw_src)/scripts/probes/*.c)

quiet_cmd_c3iw_probe = PROBE   $@
      cmd_c3iw_probe = for probe in $(c3iw_probes); do \
	name=$$(basename $$probe .c | tr a-z A-Z); \
	if $(CC) $(c_flags) -Werror=incompatible-pointer-types -fsyntax-only $$probe 2>/dev/null; \
	then echo "$(pound)define HAVE_$$name"; fi; done > $@

$(obj)/probes.h: $(c3iw_probes) $(objtree)/include/config/kernel.release
	$(call cmd,c3iw_probe)

$(addprefix $(obj)/, $(iw_cxgb3-y)): $(obj)/probes.h
clean-files += probes.h

# Stops the build if this kernel's cxgb3 differs from our declarations of it. With nothing to
# compare them with, the next build tries again.
quiet_cmd_c3iw_compare = COMPARE $@
      cmd_c3iw_compare = $(CONFIG_SHELL) $(c3iw_src)/scripts/compare-cxgb3.sh $(c3iw_src) $(srctree) \
	$(objtree) $(KERNELRELEASE) $(CC) $(c_flags) && touch $@ || [ $$? = 77 ]

$(obj)/cxgb3_if.compared: $(addprefix $(c3iw_src)/, include/cxgb3_if.h include/cpl.h) \
		$(objtree)/include/config/kernel.release
	$(call cmd,c3iw_compare)

$(obj)/hal/offload.o: | $(obj)/cxgb3_if.compared
clean-files += cxgb3_if.compared
