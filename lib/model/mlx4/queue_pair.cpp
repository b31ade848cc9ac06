#include "lib/model/mlx4/queue_pair.hpp"

#include "lib/model/mlx4/cqe_format.hpp"
#include "lib/model/mlx4/hca.hpp"
#include "lib/model/mlx4/send_wqe.hpp"

namespace barehca::model::mlx4 {
namespace {

using transport::QpState;
using transport::Service;

constexpr u32 mtu_of_code_0 = 128;

}  // namespace

QueuePair::Rings::Rings(const Hca& hca, const Image<Qpc>& context)
    : send{hca.card,
           context.get(qpc.log_sq_size),
           context.get(qpc.log_sq_stride),
           {.log_max_size = hca.profile.limits.get(dev_cap.log_max_qp_size),
            .min_stride = wqe_block,
            .max_descriptor = hca.profile.limits.get(dev_cap.max_send_descriptor)}} {
  if (context.get(qpc.uses_srq)) return;
  receive.emplace(hca.card, context.get(qpc.log_rq_size), context.get(qpc.log_rq_stride),
                  WorkRing::Limits{.log_max_size = hca.profile.limits.get(dev_cap.log_max_qp_size),
                                   .min_stride = DataSegment::size,
                                   .max_descriptor = hca.profile.limits.get(dev_cap.max_receive_descriptor)});
  if (receive->stride > send.stride) {
    send.start = receive->bytes();
  } else {
    receive->start = send.bytes();
  }
}

QueuePair::QueuePair(Hca& hca, u32 number, Service service, const Image<Qpc>& context)
    : hca_{hca},
      context_{context},
      entries_{hca.icm, hca.tables.qps, number},
      send_cq_{hca.cqs.get(context.get(qpc.send_cqn))},
      receive_cq_{hca.cqs.get(context.get(qpc.receive_cqn))},
      srq_{context.get(qpc.uses_srq) ? hca.srqs.get(context.get(qpc.srqn)) : nullptr},
      setup_{number, service, context.get(qpc.pd), srq_ ? std::optional{srq_->pd()} : std::nullopt},
      rings_{hca, context},
      buffer_{hca, work_buffer(context.get(qpc.mtt_offset), context.get(qpc.log_page_size),
                               context.get(qpc.page_offset), rings_.bytes())},
      sends_{hca, buffer_, rings_.send, !context.get(qpc.no_prefetch)} {
  hca.check_pd(setup_.pd);
  hca.check_uar(uar());
  hca.check_field(context.get(qpc.migration) == QpcMigration::migrated, qpc.migration,
                  static_cast<u64>(context.get(qpc.migration)));
  hca.require_zero(context, qpc.sq_counter, qpc.rq_counter);
  if (rings_.receive) {
    hca.require_zero(context, qpc.srqn);
    receives_.emplace(hca, buffer_, *rings_.receive, context);
  } else if (!context.get(qpc.invalid_credits)) {
    refuse(hca.card, hca_rules.srq_credits, "left invalid_credits clear");
  }
  entries_.store(context_.set(qpc.local_qpn, number).bytes);
  transport_ = hca.engine.create_qp(setup_, attributes_of(context_), *this);
}

void QueuePair::check_schedule_queue(const Image<QpPath>& path) const {
  const bool is_qp0 = setup_.service == Service::smi;
  if (path.get(qp_path.data_queue) == is_qp0 ||
      path.get(qp_path.queue_policy) != qp_path.queue_policy.max() ||
      (is_qp0 && path.get(qp_path.sl) != qp_path.sl.max())) {
    refuse(hca_.card, rules.schedule_queue, "chose schedule queue {:#x}", path.bytes[qp_path.sl.offset]);
  }
}

void QueuePair::check_connection(const Image<Qpc>& context) const {
  const u32 mtu = context.get(qpc.mtu);
  hca_.check_field(mtu >= 1 && mtu_of_code_0 << mtu <= hca_.profile.node.limits.mtu, qpc.mtu, mtu);
  check_schedule_queue(context.part<QpPath>(Qpc::primary_path_at));
}

void QueuePair::check_latched(const Image<Qpc>& context, u32 taken) const {
  const auto primary = context.part<QpPath>(Qpc::primary_path_at);
  const auto alternate = context.part<QpPath>(Qpc::alternate_path_at);
  if (taken & qp_transition.alternate_path.mask()) check_schedule_queue(alternate);
  if (!hca_.supports_rate(primary.get(qp_path.static_rate)) ||
      !hca_.supports_rate(alternate.get(qp_path.static_rate))) {
    throw Refusal{Status::bad_parameter};
  }
  const QpcMigration migration = context.get(qpc.migration);
  hca_.check_field(migration == QpcMigration::armed || migration == QpcMigration::rearm ||
                       migration == QpcMigration::migrated,
                   qpc.migration, static_cast<u64>(migration));
  const u32 log_reads = context.get(qpc.log_responder_reads);
  hca_.check_field(log_reads <= hca_.options.get(init_hca.log_rdmarcs_per_qp), qpc.log_responder_reads,
                   log_reads);
  if (context.get(qpc.service) == QpcService::mlx && port_of(primary) != transport_->attributes().path.port) {
    refuse(hca_.card, rules.qp_special, "put special QP {:#x} on port {}", number(), port_of(primary));
  }
}

const Image<Qpc>& QueuePair::current_context() {
  entries_.verify();
  refresh(context_, *transport_);
  return context_.set(qpc.sq_counter, sends_.posted())
      .set(qpc.rq_counter, receives_ ? receives_->consumed() : 0);
}

void QueuePair::modify(const Transition& transition, const Image<QpTransition>& mailbox,
                       bool announce_drain) {
  Image<Qpc> next = current_context();
  if (next.get(qpc.state) != transition.from) throw Refusal{Status::bad_qp_state};
  check_latched(next, latch(transition, mailbox, next));
  if (transition.opcode == Opcode::init2rtr_qp) check_connection(next);
  transport::QpAttributes attributes = attributes_of(next);
  attributes.announce_drain = announce_drain;
  entries_.store(next.bytes);
  context_ = next;
  transport_->modify(engine_state(transition.to), attributes);
}

void QueuePair::enter_error() {
  entries_.verify();
  transport_->modify(QpState::error, transport_->attributes());
}

void QueuePair::close() {
  buffer_.check_unchanged();
  entries_.erase();
}

u32 QueuePair::take_posted() {
  const u32 count = sends_.take_posted();
  if (count == 0) return 0;
  if (const QpState state = transport_->state(); state == QpState::init || state == QpState::rtr) {
    hca_.card.report(hca_rules.doorbell_object, "rang for a QP in {}",
                     state == QpState::init ? "INIT" : "RTR");
  }
  transport_->notify_send();
  return count;
}

void QueuePair::ring_doorbell() {
  if (take_posted() == 0)
    hca_.card.report(rules.doorbell_idle, "left WQE {:#x} to software", sends_.posted());
}

void QueuePair::ring_blueflame(ConstBytes copy) {
  if (const u32 count = take_posted(); count != 1) {
    hca_.card.report(rules.blueflame, "wrote one WQE after posting {}", count);
  } else {
    sends_.check_blueflame(copy);
  }
}

bool QueuePair::fetch_send(transport::SendRequest& request, transport::SegmentList& data) {
  const Card::Cause cause{hca_.card, "the send queue of QP", number()};
  const auto wqe = sends_.fetch();
  if (!wqe) return false;
  request.tag = wqe->counter;
  if (in_error()) return true;  // it is only flushed, and Linux drains any QP with an RDMA write
  if (wqe->bytes.empty() || !decode_send_wqe(hca_, context_, wqe->bytes, request, data)) {
    request.fault = transport::Status::local_qp_operation;
  }
  return true;
}

bool QueuePair::fetch_receive(transport::ReceiveRequest& request, transport::SegmentList& data) {
  const Card::Cause cause{hca_.card, "the receive queue of QP", number()};
  return receives_ ? receives_->fetch(request, data, in_error()) : srq_->fetch(request, data);
}

void QueuePair::complete(const transport::Completion& completion) {
  const Card::Cause cause{hca_.card, "a completion of QP", number()};
  if (completion.is_send) sends_.retire();
  if (!completion.signalled) return;
  CompletionQueue& cq = completion.is_send ? *send_cq_ : *receive_cq_;
  const bool solicited =
      completion.status != transport::Status::success || (!completion.is_send && completion.solicited);
  if (!cq.push(format_cqe(completion, number(), hca_.random), solicited)) transport_->fail();
}

void QueuePair::raise(transport::QpEvent event) {
  hca_.events.post_late(hca_.events.about(static_cast<EventType>(event), number()));
}

}  // namespace barehca::model::mlx4
