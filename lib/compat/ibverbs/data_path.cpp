// Posting and polling. tools/cost holds these to no more instructions than Debian's providers take.
#include <algorithm>

#include "lib/compat/ibverbs/objects.hpp"
#include "lib/compat/ibverbs/operations.hpp"

namespace barehca::ibverbs {
namespace {

static_assert(sizeof(Slice) == sizeof(ibv_sge) && offsetof(Slice, length) == offsetof(ibv_sge, length) &&
              offsetof(Slice, key) == offsetof(ibv_sge, lkey));

const Slice* slices_of(const auto& request) { return reinterpret_cast<const Slice*>(request.sg_list); }
Slice first_slice(const auto& request) { return std::bit_cast<Slice>(*request.sg_list); }

constexpr unsigned known_send_flags =
    IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED | IBV_SEND_INLINE;

constexpr auto native_flags = [] {
  std::array<Flags, known_send_flags + 1> table{};
  for (unsigned flags = 0; flags < table.size(); ++flags) {
    const auto when = [&](unsigned bit, Flags flag) { return (flags & bit) != 0 ? flag : Flags::none; };
    table[flags] = when(IBV_SEND_FENCE, Flags::fence) | when(IBV_SEND_SOLICITED, Flags::solicited) |
                   when(IBV_SEND_INLINE, Flags::inline_data) |
                   ((flags & IBV_SEND_SIGNALED) != 0 ? Flags::none : Flags::unsignalled);
  }
  return table;
}();

Flags flags_of(const Qp& qp, const ibv_send_wr& request) {
  return native_flags[(request.send_flags | qp.forced_flags) & known_send_flags];
}

Remote remote_of(const ibv_send_wr& request) {
  return {request.wr.rdma.remote_addr, Key{request.wr.rdma.rkey}};
}

Destination destination_of(const ibv_send_wr& request) {
  const auto& to = request.wr.ud;
  return to.ah == nullptr ? Destination{} : ours(to.ah).native.to(Qpn{to.remote_qpn}, to.remote_qkey);
}

/// For each native type of request: which of libibverbs' it can stand for, and the conversion.
template <class Kind>
struct Form;

template <ibv_wr_opcode opcode>
struct OneSlice {
  static bool fits(const ibv_send_wr& request) { return request.opcode == opcode && request.num_sge == 1; }
};

template <>
struct Form<Send> : OneSlice<IBV_WR_SEND> {
  static Send convert(const Qp& qp, const ibv_send_wr& request) {
    return {request.wr_id, first_slice(request), flags_of(qp, request)};
  }
};

template <>
struct Form<Datagram> : OneSlice<IBV_WR_SEND> {
  static Datagram convert(const Qp& qp, const ibv_send_wr& request) {
    return {request.wr_id, first_slice(request), destination_of(request), flags_of(qp, request)};
  }
};

template <>
struct Form<Write> : OneSlice<IBV_WR_RDMA_WRITE> {
  static Write convert(const Qp& qp, const ibv_send_wr& request) {
    return {request.wr_id, first_slice(request), remote_of(request), flags_of(qp, request)};
  }
};

template <>
struct Form<Read> : OneSlice<IBV_WR_RDMA_READ> {
  static Read convert(const Qp& qp, const ibv_send_wr& request) {
    return {request.wr_id, first_slice(request), remote_of(request), flags_of(qp, request)};
  }
};

Remote target_of(const ibv_send_wr& request) {
  return {request.wr.atomic.remote_addr, Key{request.wr.atomic.rkey}};
}

template <>
struct Form<FetchAdd> : OneSlice<IBV_WR_ATOMIC_FETCH_AND_ADD> {
  static FetchAdd convert(const Qp& qp, const ibv_send_wr& request) {
    return {request.wr_id, first_slice(request), target_of(request), request.wr.atomic.compare_add,
            flags_of(qp, request)};
  }
};

template <>
struct Form<CompareSwap> : OneSlice<IBV_WR_ATOMIC_CMP_AND_SWP> {
  static CompareSwap convert(const Qp& qp, const ibv_send_wr& request) {
    const auto& atomic = request.wr.atomic;
    return {request.wr_id,      first_slice(request), target_of(request),
            atomic.compare_add, atomic.swap,          flags_of(qp, request)};
  }
};

/// By opcode. The last is for all others, and every send queue refuses it.
constexpr auto native_operation = [] {
  std::array<Operation, IBV_WR_ATOMIC_FETCH_AND_ADD + 2> table{};
  table[IBV_WR_SEND] = table[IBV_WR_SEND_WITH_IMM] = Operation::send;
  table[IBV_WR_RDMA_WRITE] = table[IBV_WR_RDMA_WRITE_WITH_IMM] = Operation::write;
  table[IBV_WR_RDMA_READ] = Operation::read;
  table[IBV_WR_ATOMIC_CMP_AND_SWP] = Operation::compare_swap;
  table[IBV_WR_ATOMIC_FETCH_AND_ADD] = Operation::fetch_add;
  table.back() = Operation::receive;
  return table;
}();

template <>
struct Form<Request> {
  static bool fits(const ibv_send_wr& /*request*/) { return true; }

  /// The native side ignores the fields that the operation has no use for.
  [[gnu::always_inline]] static Request convert(const Qp& qp, const ibv_send_wr& request) {
    const std::size_t opcode = std::min<std::size_t>(request.opcode, native_operation.size() - 1);
    Request result{request.wr_id,
                   native_operation[opcode],
                   flags_of(qp, request),
                   slices_of(request),
                   static_cast<std::uint32_t>(request.num_sge),
                   be32toh(request.imm_data),
                   remote_of(request)};
    if (opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
      result.flags = result.flags | Flags::with_immediate;
    if (result.operation > Operation::read) [[unlikely]] {
      const auto& atomic = request.wr.atomic;
      result.remote = target_of(request);
      result.operand = result.operation == Operation::compare_swap ? atomic.swap : atomic.compare_add;
      result.compare = atomic.compare_add;
    } else if (qp.qp_type == IBV_QPT_UD && result.operation == Operation::send) {
      result.destination = destination_of(request);
    }
    return result;
  }
};

template <>
struct Form<Receive> {
  static bool fits(const ibv_recv_wr& request) { return request.num_sge == 1; }
  static Receive convert(const Object& /*queue*/, const ibv_recv_wr& request) {
    return {request.wr_id, first_slice(request)};
  }
};

template <>
struct Form<ScatterReceive> {
  static bool fits(const ibv_recv_wr& /*request*/) { return true; }
  static ScatterReceive convert(const Object& /*queue*/, const ibv_recv_wr& request) {
    return {request.wr_id, slices_of(request), static_cast<std::uint32_t>(request.num_sge)};
  }
};

/// The first request of a list that is not yet posted, and why not if it was refused.
template <class Wr>
struct Rest {
  Wr* request;
  Refusal why;
};

/// Posts, as one burst, the leading requests that have this form.
template <class Kind, class Queue, class Wr>
[[gnu::noinline]] Rest<Wr> post_burst(Queue& queue, Wr* list) noexcept {
  constexpr std::size_t longest = 64;
  union Uninitialised {
    Uninitialised() {}
    Kind requests[longest];
  } burst;
  std::size_t count = 0;
  Wr* rest = list;
  do {
    ::new (&burst.requests[count++]) Kind{Form<Kind>::convert(queue, *rest)};
    rest = rest->next;
  } while (rest != nullptr && count < longest && Form<Kind>::fits(*rest));

  const Posted posted = queue.native.post(std::span{burst.requests, count});
  if (posted) [[likely]]
    return {rest, Refusal::none};
  for (std::uint32_t taken = 0; taken < posted.count; ++taken) list = list->next;
  return {list, posted.why};
}

template <class Kind, class Queue, class Wr>
[[gnu::always_inline]] inline Rest<Wr> post_as(Queue& queue, Wr* list) noexcept {
  if (list->next != nullptr) return post_burst<Kind>(queue, list);
  const Posted posted = queue.native.post(Form<Kind>::convert(queue, *list));
  return {posted ? nullptr : list, posted.why};
}

[[gnu::always_inline]] inline Rest<ibv_send_wr> post_some(Qp& qp, ibv_send_wr* list) noexcept {
  if (list->num_sge != 1) return post_as<Request>(qp, list);
  if (Form<Write>::fits(*list)) return post_as<Write>(qp, list);
  if (Form<Send>::fits(*list))
    return qp.qp_type == IBV_QPT_UD ? post_as<Datagram>(qp, list) : post_as<Send>(qp, list);
  if (Form<Read>::fits(*list)) return post_as<Read>(qp, list);
  if (Form<FetchAdd>::fits(*list)) return post_as<FetchAdd>(qp, list);
  if (Form<CompareSwap>::fits(*list)) return post_as<CompareSwap>(qp, list);
  return post_burst<Request>(qp, list);
}

template <class Queue>
[[gnu::always_inline]] inline Rest<ibv_recv_wr> post_some(Queue& queue, ibv_recv_wr* list) noexcept {
  return Form<Receive>::fits(*list) ? post_as<Receive>(queue, list) : post_burst<ScatterReceive>(queue, list);
}

template <class Queue, class Wr>
[[gnu::always_inline]] inline int post_list(Queue& queue, Wr* list, Wr** refused) noexcept {
  const GroupLock::Guard guard{queue.lock};
  Rest<Wr> rest{list, guard ? Refusal::none : Refusal::wrong_state};
  while (rest.why == Refusal::none) {
    if (rest.request == nullptr) return 0;
    rest = post_some(queue, rest.request);
  }
  *refused = rest.request;
  return rest.why == Refusal::queue_full ? ENOMEM : EINVAL;
}

constexpr auto verbs_status = [] {
  std::array<std::uint8_t, UINT8_MAX + 1> table{};
  table.fill(IBV_WC_GENERAL_ERR);
  table[value_of(Status::success)] = IBV_WC_SUCCESS;
  table[value_of(Status::local_length_error)] = IBV_WC_LOC_LEN_ERR;
  table[value_of(Status::local_operation_error)] = IBV_WC_LOC_QP_OP_ERR;
  table[value_of(Status::local_protection_error)] = IBV_WC_LOC_PROT_ERR;
  table[value_of(Status::flushed)] = IBV_WC_WR_FLUSH_ERR;
  table[value_of(Status::bad_response)] = IBV_WC_BAD_RESP_ERR;
  table[value_of(Status::local_access_error)] = IBV_WC_LOC_ACCESS_ERR;
  table[value_of(Status::remote_invalid_request)] = IBV_WC_REM_INV_REQ_ERR;
  table[value_of(Status::remote_access_error)] = IBV_WC_REM_ACCESS_ERR;
  table[value_of(Status::remote_operation_error)] = IBV_WC_REM_OP_ERR;
  table[value_of(Status::retries_exceeded)] = IBV_WC_RETRY_EXC_ERR;
  table[value_of(Status::rnr_retries_exceeded)] = IBV_WC_RNR_RETRY_EXC_ERR;
  table[value_of(Status::remote_aborted)] = IBV_WC_REM_ABORT_ERR;
  return table;
}();

/// In the order of Operation.
constexpr std::array verbs_opcode{
    IBV_WC_SEND,      IBV_WC_RDMA_WRITE, IBV_WC_RDMA_READ,         IBV_WC_COMP_SWAP,
    IBV_WC_FETCH_ADD, IBV_WC_RECV,       IBV_WC_RECV_RDMA_WITH_IMM};

/// By the bits of CompletionFlags.
constexpr std::array<unsigned, 4> verbs_flags{0, IBV_WC_WITH_IMM, IBV_WC_GRH, IBV_WC_WITH_IMM | IBV_WC_GRH};

[[gnu::always_inline]] inline void convert(const Completion& from, ibv_wc& to) noexcept {
  to.wr_id = from.id;
  to.status = static_cast<ibv_wc_status>(verbs_status[value_of(from.status)]);
  to.opcode = verbs_opcode[value_of(from.operation)];
  to.vendor_err = from.vendor_syndrome;
  to.byte_len = from.bytes;
  to.qp_num = value_of(from.qpn);
  to.wc_flags = verbs_flags[value_of(from.flags)];
  if (from.operation < Operation::receive) return;
  to.imm_data = htobe32(from.immediate);
  to.src_qp = value_of(from.source_qpn);
  to.pkey_index = 0;
  to.slid = value_of(from.source_lid);
  to.sl = from.service_level;
  to.dlid_path_bits = from.path_bits;
}

[[gnu::noinline]] int poll_many(Cq& cq, int most, ibv_wc* into) noexcept {
  const GroupLock::Guard guard{cq.lock};
  int done = 0;
  while (guard && done < most) {
    const std::size_t wanted = std::min(cq.polled.size(), static_cast<std::size_t>(most - done));
    const std::size_t found = cq.native.poll({cq.polled.data(), wanted});
    for (const Completion& completion : std::span{cq.polled}.first(found)) convert(completion, *into++);
    done += static_cast<int>(found);
    if (found < wanted) break;
  }
  return done;
}

}  // namespace

int post_send(ibv_qp* qp, ibv_send_wr* list, ibv_send_wr** refused) noexcept {
  return post_list(ours(qp), list, refused);
}

int post_recv(ibv_qp* qp, ibv_recv_wr* list, ibv_recv_wr** refused) noexcept {
  return post_list(ours(qp), list, refused);
}

int post_srq_recv(ibv_srq* srq, ibv_recv_wr* list, ibv_recv_wr** refused) noexcept {
  return post_list(ours(srq), list, refused);
}

int poll_cq(ibv_cq* cq, int most, ibv_wc* into) noexcept {
  Cq& queue = ours(cq);
  if (most != 1) return poll_many(queue, most, into);
  const GroupLock::Guard guard{queue.lock};
  if (!guard || queue.native.poll({queue.polled.data(), 1}) == 0) return 0;
  convert(queue.polled[0], *into);
  return 1;
}

}  // namespace barehca::ibverbs
