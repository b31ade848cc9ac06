#include "lib/model/transport/qp/requester.hpp"

namespace barehca::model::transport {
namespace {

using wire::PacketKind;

constexpr u64 largest_message = u64{1} << 31;

PacketKind message_kind(Operation operation, bool first, bool last) {
  const bool immediate = operation == Operation::send_immediate || operation == Operation::write_immediate;
  if (is_write(operation)) {
    if (!last) return first ? PacketKind::write_first : PacketKind::write_middle;
    if (first) return immediate ? PacketKind::write_only_immediate : PacketKind::write_only;
    return immediate ? PacketKind::write_last_immediate : PacketKind::write_last;
  }
  if (!last) return first ? PacketKind::send_first : PacketKind::send_middle;
  if (first) return immediate ? PacketKind::send_only_immediate : PacketKind::send_only;
  return immediate ? PacketKind::send_last_immediate : PacketKind::send_last;
}

}  // namespace

Requester::~Requester() {
  for (Work* work = oldest_; work != nullptr; work = work->next) qp_.adapter().work_pool.give_back(*work);
}

bool Requester::take_turn(Transmitter& transmitter) {
  const Card::Cause cause{qp_.adapter().card, "send queue of QP", qp_.setup().qpn};
  return send_next(transmitter);
}

Work* Requester::append_posted() {
  WorkPool& pool = qp_.adapter().work_pool;
  Work& work = pool.take();
  if (!qp_.queues().fetch_send(work.request, work.data)) {
    pool.give_back(work);
    return nullptr;
  }
  (oldest_ == nullptr ? oldest_ : newest_->next) = &work;
  newest_ = &work;
  ++fetched_;
  return &work;
}

Work* Requester::fetch() {
  Work* const work = qp_.state() == QpState::rts ? append_posted() : nullptr;
  if (work == nullptr) return nullptr;
  const bool is_nop = work->request.operation == Operation::nop;
  work->status = work->request.fault != Status::success || is_nop ? work->request.fault : refusal(*work);
  work->first = unassigned_;
  if (work->status == Status::success && !is_nop)
    unassigned_ += packets_for(work->data.length, qp_.current().mtu);
  work->end = unassigned_;
  return work;
}

void Requester::retire_oldest(Status status) {
  Work& work = *std::exchange(oldest_, oldest_->next);
  --fetched_;
  qp_.queues().complete({.tag = work.request.tag,
                         .is_send = true,
                         .status = status,
                         .byte_count = static_cast<u32>(work.data.length),
                         .operation = work.request.operation,
                         .signalled = work.request.signalled || status != Status::success});
  qp_.adapter().work_pool.give_back(work);
}

bool Requester::complete_oldest(Status status) {
  retire_oldest(status);
  if (status != Status::success) {
    qp_.send_failed();
    return false;
  }
  if (idle()) qp_.sends_drained();
  return true;
}

void Requester::flush() {
  abandon();
  leave_queue();
  while (!idle() || append_posted() != nullptr) retire_oldest(Status::flushed);
}

Status Requester::connected_refusal(const Work& work) const {
  const QpAttributes& attributes = qp_.current();
  if (is_write(work.request.operation) && !attributes.may_write) return Status::local_qp_operation;
  return work.data.length > std::min(attributes.max_message, largest_message) ? Status::local_length
                                                                              : Status::success;
}

wire::Headers Requester::message_headers(const Work& work, u64 sequence) const {
  const SendRequest& request = work.request;
  const bool last = sequence + 1 == work.end;
  wire::Headers headers = qp_.headers(
      qp_.current().path, message_kind(request.operation, sequence == work.first, last), sequence);
  headers.bth.solicited = last && request.solicited && request.operation != Operation::write;
  headers.reth = {request.remote_address, request.remote_key, static_cast<u32>(work.data.length)};
  headers.immediate = request.immediate;
  return headers;
}

bool Requester::send_payload(Transmitter& transmitter, const wire::Headers& headers, const Work& work,
                             u64 sequence) const {
  const u32 mtu = qp_.current().mtu;
  const u64 index = sequence - work.first;
  const Bytes payload = transmitter.begin(headers, share_of(work.data.length, index, mtu));
  if (!qp_.memory().gather(work.data, index * mtu, payload)) return false;
  transmitter.finish();
  return true;
}

}  // namespace barehca::model::transport
