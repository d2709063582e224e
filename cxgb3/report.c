// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What only the provider can know, but only the kernel can act on. */
#include <rdma/uverbs_std_types.h>

#include "cxgb3/context.h"
#include "cxgb3/qp.h"

#define UVERBS_MODULE_NAME c3iw
#include <rdma/uverbs_named_ioctl.h>

static int UVERBS_HANDLER(C3IW_METHOD_CQ_REPORT)(struct uverbs_attr_bundle *attrs)
{
	struct c3iw_cq *cq = to_c3iw_cq(uverbs_attr_get_obj(attrs, C3IW_ATTR_REPORT_HANDLE));
	u32 report;
	int ret;

	ret = uverbs_get_const(&report, attrs, C3IW_ATTR_REPORT_VALUE);
	if (ret)
		return ret;
	switch (report) {
	case C3IW_CQ_HAS_FLUSHED:
		c3iw_cq_announce(cq, true);
		return 0;
	case C3IW_CQ_HAS_OVERFLOWED:
		c3iw_cq_overflowed(cq);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static int UVERBS_HANDLER(C3IW_METHOD_QP_REPORT)(struct uverbs_attr_bundle *attrs)
{
	struct c3iw_qp *qp = to_c3iw_qp(uverbs_attr_get_obj(attrs, C3IW_ATTR_REPORT_HANDLE));
	u32 report;
	int ret;

	ret = uverbs_get_const(&report, attrs, C3IW_ATTR_REPORT_VALUE);
	if (ret)
		return ret;
	switch (report) {
	case C3IW_QP_WRONG_MSN:
		c3iw_qp_software_error(qp, T3_STATUS_MSN);
		return 0;
	case C3IW_QP_STRAY_CQE:
		c3iw_qp_software_error(qp, T3_STATUS_INTERNAL);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

DECLARE_UVERBS_NAMED_METHOD(C3IW_METHOD_CQ_REPORT,
			    UVERBS_ATTR_IDR(C3IW_ATTR_REPORT_HANDLE, UVERBS_OBJECT_CQ,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_CONST_IN(C3IW_ATTR_REPORT_VALUE, enum c3iw_cq_report,
						 UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(C3IW_METHOD_QP_REPORT,
			    UVERBS_ATTR_IDR(C3IW_ATTR_REPORT_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_CONST_IN(C3IW_ATTR_REPORT_VALUE, enum c3iw_qp_report,
						 UA_MANDATORY));

ADD_UVERBS_METHODS(c3iw_cq_methods, UVERBS_OBJECT_CQ, &UVERBS_METHOD(C3IW_METHOD_CQ_REPORT));
ADD_UVERBS_METHODS(c3iw_qp_methods, UVERBS_OBJECT_QP, &UVERBS_METHOD(C3IW_METHOD_QP_REPORT));

const struct uapi_definition c3iw_uapi_definitions[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_CQ, &c3iw_cq_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &c3iw_qp_methods),
	{}
};
