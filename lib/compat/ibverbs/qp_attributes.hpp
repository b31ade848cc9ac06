// A queue pair's attributes, in libibverbs' form and the native one.
#pragma once

#include <barehca/qp_attributes.hpp>

#include "lib/compat/ibverbs/verbs.hpp"

namespace barehca::ibverbs {

/// The fields that `mask` names.
QpChange native_change(const ibv_qp_attr& attributes, int mask);

ibv_qp_attr verbs_attributes(const QpAttributes& attributes, const QpSizes& sizes);

QpSizes native_sizes(const ibv_qp_cap& sizes);
ibv_qp_cap verbs_sizes(const QpSizes& sizes);

}  // namespace barehca::ibverbs
