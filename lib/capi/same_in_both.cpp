// The C API passes structures and numbers through unconverted. This stops the build if the two differ.
#include <barehca/barehca.h>

#include <barehca/barehca.hpp>

namespace barehca {
namespace {

#define SAME_FIELD(C, Cpp, field)                             \
  static_assert(offsetof(C, field) == offsetof(Cpp, field) && \
                same_size<decltype(C::field), decltype(Cpp::field)>)

template <class C, class Cpp>
constexpr bool same_size = sizeof(C) == sizeof(Cpp) && alignof(C) == alignof(Cpp);

static_assert(same_size<bhca_slice, Slice>);
SAME_FIELD(bhca_slice, Slice, address);
SAME_FIELD(bhca_slice, Slice, length);
SAME_FIELD(bhca_slice, Slice, key);

static_assert(same_size<bhca_remote, Remote>);
SAME_FIELD(bhca_remote, Remote, address);
SAME_FIELD(bhca_remote, Remote, key);

static_assert(same_size<bhca_destination, Destination>);
SAME_FIELD(bhca_destination, Destination, vector);
SAME_FIELD(bhca_destination, Destination, qpn);
SAME_FIELD(bhca_destination, Destination, qkey);

static_assert(same_size<bhca_send, Send>);
SAME_FIELD(bhca_send, Send, id);
SAME_FIELD(bhca_send, Send, from);
SAME_FIELD(bhca_send, Send, flags);
SAME_FIELD(bhca_send, Send, immediate);

static_assert(same_size<bhca_write, Write>);
SAME_FIELD(bhca_write, Write, id);
SAME_FIELD(bhca_write, Write, from);
SAME_FIELD(bhca_write, Write, to);
SAME_FIELD(bhca_write, Write, flags);
SAME_FIELD(bhca_write, Write, immediate);

static_assert(same_size<bhca_read, Read>);
SAME_FIELD(bhca_read, Read, id);
SAME_FIELD(bhca_read, Read, into);
SAME_FIELD(bhca_read, Read, from);
SAME_FIELD(bhca_read, Read, flags);

static_assert(same_size<bhca_datagram, Datagram>);
SAME_FIELD(bhca_datagram, Datagram, id);
SAME_FIELD(bhca_datagram, Datagram, from);
SAME_FIELD(bhca_datagram, Datagram, to);
SAME_FIELD(bhca_datagram, Datagram, flags);
SAME_FIELD(bhca_datagram, Datagram, immediate);

static_assert(same_size<bhca_compare_swap, CompareSwap>);
SAME_FIELD(bhca_compare_swap, CompareSwap, id);
SAME_FIELD(bhca_compare_swap, CompareSwap, result);
SAME_FIELD(bhca_compare_swap, CompareSwap, target);
SAME_FIELD(bhca_compare_swap, CompareSwap, compare);
SAME_FIELD(bhca_compare_swap, CompareSwap, swap);
SAME_FIELD(bhca_compare_swap, CompareSwap, flags);

static_assert(same_size<bhca_fetch_add, FetchAdd>);
SAME_FIELD(bhca_fetch_add, FetchAdd, id);
SAME_FIELD(bhca_fetch_add, FetchAdd, result);
SAME_FIELD(bhca_fetch_add, FetchAdd, target);
SAME_FIELD(bhca_fetch_add, FetchAdd, add);
SAME_FIELD(bhca_fetch_add, FetchAdd, flags);

static_assert(same_size<bhca_request, Request>);
SAME_FIELD(bhca_request, Request, id);
SAME_FIELD(bhca_request, Request, operation);
SAME_FIELD(bhca_request, Request, flags);
SAME_FIELD(bhca_request, Request, local);
SAME_FIELD(bhca_request, Request, local_count);
SAME_FIELD(bhca_request, Request, immediate);
SAME_FIELD(bhca_request, Request, remote);
SAME_FIELD(bhca_request, Request, destination);
SAME_FIELD(bhca_request, Request, operand);
SAME_FIELD(bhca_request, Request, compare);

static_assert(same_size<bhca_receive, Receive>);
SAME_FIELD(bhca_receive, Receive, id);
SAME_FIELD(bhca_receive, Receive, into);

static_assert(same_size<bhca_scatter_receive, ScatterReceive>);
SAME_FIELD(bhca_scatter_receive, ScatterReceive, id);
SAME_FIELD(bhca_scatter_receive, ScatterReceive, into);
SAME_FIELD(bhca_scatter_receive, ScatterReceive, into_count);

static_assert(same_size<bhca_posted, Posted>);
SAME_FIELD(bhca_posted, Posted, count);
SAME_FIELD(bhca_posted, Posted, why);

static_assert(same_size<bhca_completion, Completion>);
SAME_FIELD(bhca_completion, Completion, id);
SAME_FIELD(bhca_completion, Completion, status);
SAME_FIELD(bhca_completion, Completion, operation);
SAME_FIELD(bhca_completion, Completion, flags);
SAME_FIELD(bhca_completion, Completion, vendor_syndrome);
SAME_FIELD(bhca_completion, Completion, qpn);
SAME_FIELD(bhca_completion, Completion, bytes);
SAME_FIELD(bhca_completion, Completion, immediate);
SAME_FIELD(bhca_completion, Completion, source_qpn);
SAME_FIELD(bhca_completion, Completion, source_lid);
SAME_FIELD(bhca_completion, Completion, service_level);
SAME_FIELD(bhca_completion, Completion, path_bits);

static_assert(BHCA_RC == value_of(Transport::rc));
static_assert(BHCA_UC == value_of(Transport::uc));
static_assert(BHCA_UD == value_of(Transport::ud));

static_assert(BHCA_ACCESS_LOCAL_WRITE == value_of(Access::local_write));
static_assert(BHCA_ACCESS_REMOTE_WRITE == value_of(Access::remote_write));
static_assert(BHCA_ACCESS_REMOTE_READ == value_of(Access::remote_read));
static_assert(BHCA_ACCESS_REMOTE_ATOMIC == value_of(Access::remote_atomic));

static_assert(BHCA_UNSIGNALLED == value_of(Flags::unsignalled));
static_assert(BHCA_SOLICITED == value_of(Flags::solicited));
static_assert(BHCA_FENCE == value_of(Flags::fence));
static_assert(BHCA_INLINE_DATA == value_of(Flags::inline_data));
static_assert(BHCA_WITH_IMMEDIATE == value_of(Flags::with_immediate));

static_assert(BHCA_OP_SEND == value_of(Operation::send));
static_assert(BHCA_OP_WRITE == value_of(Operation::write));
static_assert(BHCA_OP_READ == value_of(Operation::read));
static_assert(BHCA_OP_COMPARE_SWAP == value_of(Operation::compare_swap));
static_assert(BHCA_OP_FETCH_ADD == value_of(Operation::fetch_add));
static_assert(BHCA_OP_RECEIVE == value_of(Operation::receive));
static_assert(BHCA_OP_WRITE_ARRIVED == value_of(Operation::write_arrived));

static_assert(BHCA_REFUSAL_NONE == value_of(Refusal::none));
static_assert(BHCA_REFUSAL_QUEUE_FULL == value_of(Refusal::queue_full));
static_assert(BHCA_REFUSAL_TOO_MANY_SEGMENTS == value_of(Refusal::too_many_segments));
static_assert(BHCA_REFUSAL_INLINE_TOO_LARGE == value_of(Refusal::inline_too_large));
static_assert(BHCA_REFUSAL_TOO_LARGE == value_of(Refusal::too_large));
static_assert(BHCA_REFUSAL_WRONG_STATE == value_of(Refusal::wrong_state));
static_assert(BHCA_REFUSAL_INVALID == value_of(Refusal::invalid));

static_assert(BHCA_STATUS_SUCCESS == value_of(Status::success));
static_assert(BHCA_STATUS_LOCAL_LENGTH_ERROR == value_of(Status::local_length_error));
static_assert(BHCA_STATUS_LOCAL_OPERATION_ERROR == value_of(Status::local_operation_error));
static_assert(BHCA_STATUS_LOCAL_PROTECTION_ERROR == value_of(Status::local_protection_error));
static_assert(BHCA_STATUS_FLUSHED == value_of(Status::flushed));
static_assert(BHCA_STATUS_BAD_RESPONSE == value_of(Status::bad_response));
static_assert(BHCA_STATUS_LOCAL_ACCESS_ERROR == value_of(Status::local_access_error));
static_assert(BHCA_STATUS_REMOTE_INVALID_REQUEST == value_of(Status::remote_invalid_request));
static_assert(BHCA_STATUS_REMOTE_ACCESS_ERROR == value_of(Status::remote_access_error));
static_assert(BHCA_STATUS_REMOTE_OPERATION_ERROR == value_of(Status::remote_operation_error));
static_assert(BHCA_STATUS_RETRIES_EXCEEDED == value_of(Status::retries_exceeded));
static_assert(BHCA_STATUS_RNR_RETRIES_EXCEEDED == value_of(Status::rnr_retries_exceeded));
static_assert(BHCA_STATUS_REMOTE_ABORTED == value_of(Status::remote_aborted));
static_assert(BHCA_STATUS_CARD_ERROR == value_of(Status::card_error));

static_assert(BHCA_COMPLETION_WITH_IMMEDIATE == value_of(CompletionFlags::with_immediate));
static_assert(BHCA_COMPLETION_WITH_GRH == value_of(CompletionFlags::with_grh));

static_assert(BHCA_PAGES_AUTOMATIC == value_of(Pages::automatic));
static_assert(BHCA_PAGES_HUGE == value_of(Pages::huge));
static_assert(BHCA_PAGES_ORDINARY == value_of(Pages::ordinary));

static_assert(BHCA_PROGRESS_THREAD == value_of(Progress::thread));
static_assert(BHCA_PROGRESS_MANUAL == value_of(Progress::manual));

static_assert(BHCA_LOG_ERROR == value_of(LogLevel::error));
static_assert(BHCA_LOG_WARNING == value_of(LogLevel::warning));
static_assert(BHCA_LOG_INFO == value_of(LogLevel::info));
static_assert(BHCA_LOG_TRACE == value_of(LogLevel::trace));

static_assert(BHCA_CAN_RC == value_of(Capability::rc));
static_assert(BHCA_CAN_UC == value_of(Capability::uc));
static_assert(BHCA_CAN_UD == value_of(Capability::ud));
static_assert(BHCA_CAN_RDMA_READ == value_of(Capability::rdma_read));
static_assert(BHCA_CAN_ATOMICS == value_of(Capability::atomics));
static_assert(BHCA_CAN_SRQ == value_of(Capability::srq));
static_assert(BHCA_CAN_MULTICAST == value_of(Capability::multicast));
static_assert(BHCA_CAN_PATH_MIGRATION == value_of(Capability::path_migration));
static_assert(BHCA_CAN_CQ_RESIZE == value_of(Capability::cq_resize));

static_assert(BHCA_EVENT_PORT_ACTIVE == value_of(EventKind::port_active));
static_assert(BHCA_EVENT_PORT_DOWN == value_of(EventKind::port_down));
static_assert(BHCA_EVENT_PORT_LID_CHANGED == value_of(EventKind::port_lid_changed));
static_assert(BHCA_EVENT_PORT_PKEYS_CHANGED == value_of(EventKind::port_pkeys_changed));
static_assert(BHCA_EVENT_PORT_GIDS_CHANGED == value_of(EventKind::port_gids_changed));
static_assert(BHCA_EVENT_PORT_SM_CHANGED == value_of(EventKind::port_sm_changed));
static_assert(BHCA_EVENT_PORT_REREGISTER == value_of(EventKind::port_reregister));
static_assert(BHCA_EVENT_QP_ESTABLISHED == value_of(EventKind::qp_established));
static_assert(BHCA_EVENT_QP_DRAINED == value_of(EventKind::qp_drained));
static_assert(BHCA_EVENT_QP_MIGRATED == value_of(EventKind::qp_migrated));
static_assert(BHCA_EVENT_QP_MIGRATION_FAILED == value_of(EventKind::qp_migration_failed));
static_assert(BHCA_EVENT_QP_INVALID_REQUEST == value_of(EventKind::qp_invalid_request));
static_assert(BHCA_EVENT_QP_ACCESS_VIOLATION == value_of(EventKind::qp_access_violation));
static_assert(BHCA_EVENT_QP_FATAL == value_of(EventKind::qp_fatal));
static_assert(BHCA_EVENT_QP_LAST_SRQ_RECEIVE == value_of(EventKind::qp_last_srq_receive));
static_assert(BHCA_EVENT_CQ_ERROR == value_of(EventKind::cq_error));
static_assert(BHCA_EVENT_SRQ_LIMIT == value_of(EventKind::srq_limit));
static_assert(BHCA_EVENT_SRQ_ERROR == value_of(EventKind::srq_error));
static_assert(BHCA_EVENT_DEVICE_FATAL == value_of(EventKind::device_fatal));
static_assert(BHCA_EVENT_EVENTS_LOST == value_of(EventKind::events_lost));

static_assert(BHCA_PORT_DOWN == value_of(PortState::down));
static_assert(BHCA_PORT_INIT == value_of(PortState::init));
static_assert(BHCA_PORT_ARMED == value_of(PortState::armed));
static_assert(BHCA_PORT_ACTIVE == value_of(PortState::active));

static_assert(BHCA_WAKE_ANY == value_of(Wake::any));
static_assert(BHCA_WAKE_SOLICITED == value_of(Wake::solicited));

static_assert(BHCA_STATE_RESET == value_of(QpState::reset));
static_assert(BHCA_STATE_INIT == value_of(QpState::init));
static_assert(BHCA_STATE_READY_TO_RECEIVE == value_of(QpState::ready_to_receive));
static_assert(BHCA_STATE_READY_TO_SEND == value_of(QpState::ready_to_send));
static_assert(BHCA_STATE_SEND_DRAINED == value_of(QpState::send_drained));
static_assert(BHCA_STATE_SEND_ERROR == value_of(QpState::send_error));
static_assert(BHCA_STATE_ERROR == value_of(QpState::error));

static_assert(BHCA_MIGRATION_MIGRATED == value_of(Migration::migrated));
static_assert(BHCA_MIGRATION_REARM == value_of(Migration::rearm));
static_assert(BHCA_MIGRATION_ARMED == value_of(Migration::armed));

static_assert(BHCA_GRH_BYTES == grh_bytes);
static_assert(BHCA_MULTICAST_QPN == value_of(multicast_qpn));

}  // namespace
}  // namespace barehca
