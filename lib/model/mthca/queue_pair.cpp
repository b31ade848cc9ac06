#include "lib/model/mthca/queue_pair.hpp"

#include "lib/model/mthca/cqe_format.hpp"
#include "lib/model/mthca/hca.hpp"
#include "lib/model/mthca/send_wqe.hpp"

namespace barehca::model::mthca {
namespace {

using transport::QpState;
using transport::Service;

constexpr u32 log_mtu_of_code_0 = 7;

}  // namespace

QueuePair::QueuePair(Hca& hca, u32 number, Service service, const Image<Qpc>& context)
    : hca_{hca},
      context_{context},
      place_{hca.memory, hca.tables.qps.entry(number), "a QP context"},
      extended_place_{hca.memory, hca.tables.extended_qps.entry(number), "an extended QP context"},
      send_cq_{hca.cqs.get(context.get(qpc.send_cqn))},
      receive_cq_{hca.cqs.get(context.get(qpc.receive_cqn))},
      srq_{context.get(qpc.uses_srq) ? hca.srqs.get(context.get(qpc.srqn)) : nullptr},
      setup_{number, service, context.get(qpc.pd), srq_ ? std::optional{srq_->pd()} : std::nullopt},
      rings_{hca.mode.make_rings(hca, number, context)} {
  hca.check_pd(setup_.pd);
  hca.check_field(context.get(qpc.migration) == QpcMigration::migrated, qpc.migration,
                  static_cast<u64>(context.get(qpc.migration)));
  hca.check_field(!context.get(qpc.reserved_lkey), qpc.reserved_lkey, 1);
  hca.check_field(srq_ || context.get(qpc.srqn) == 0, qpc.uses_srq, 0);
  for (const auto& field : {qpc.sq_counter, qpc.rq_counter}) {
    hca.check_field(context.get(field) == 0, field, context.get(field));
  }
  check_latched(context, transition_of(Opcode::rst2init_qp).required);
  if (srq_ && !context.get(qpc.invalid_credits))
    refuse(hca.card, hca_rules.srq_credits, "left invalid_credits clear");
  context_.set(qpc.local_qpn, number);
  place_.store(context_.bytes);
  extended_place_.store({});
  transport_ = hca.engine.create_qp(setup_, attributes_of(context_), *this);
}

void QueuePair::check_latched(const Image<Qpc>& context, u32 taken) const {
  const auto check_path = [&](u32 at) {
    const auto path = context.part<QpPath>(at);
    const u32 port = path.get(qp_path.port);
    hca_.check_field(port >= 1 && port <= hca_.profile.node.ports, qp_path.port, port);
    if (!hca_.supports_rate(path.get(qp_path.static_rate))) throw Refusal{Status::bad_parameter};
  };
  check_path(Qpc::primary_path_at);
  if (taken & qp_transition.alternate_path.mask()) check_path(Qpc::alternate_path_at);
  const QpcMigration migration = context.get(qpc.migration);
  hca_.check_field(migration == QpcMigration::armed || migration == QpcMigration::rearm ||
                       migration == QpcMigration::migrated,
                   qpc.migration, static_cast<u64>(migration));
  if (context.get(qpc.service) == QpcService::mlx) hca_.qps.check_special_port(number(), context);
}

void QueuePair::check_message_sizes(const Image<Qpc>& context) const {
  const u32 mtu = context.get(qpc.mtu);
  const u32 log_max_message = context.get(qpc.log_max_message);
  const bool connected = setup_.service == Service::rc || setup_.service == Service::uc;
  hca_.check_field(mtu >= 1 && mtu <= hca_.profile.limits.get(dev_lim.max_mtu), qpc.mtu, mtu);
  hca_.check_field(connected || log_max_message == log_mtu_of_code_0 + mtu, qpc.log_max_message,
                   log_max_message);
}

const Image<Qpc>& QueuePair::current_context() {
  place_.verify();
  refresh(context_, *transport_);
  rings_->describe(context_);
  return context_;
}

void QueuePair::modify(const Transition& transition, const Image<QpTransition>& mailbox,
                       bool announce_drain) {
  Image<Qpc> next = current_context();
  if (next.get(qpc.state) != transition.from) throw Refusal{Status::bad_qp_state};
  const u32 taken = latch(transition, mailbox, next);
  check_latched(next, taken);
  if (transition.opcode == Opcode::init2rtr_qp) check_message_sizes(next);
  transport::QpAttributes attributes = attributes_of(next);
  attributes.announce_drain = announce_drain;
  if (setup_.service == Service::rc && (taken & qp_transition.responder_reads.mask())) {
    responder_slots_ =
        std::make_unique<ResponderSlots>(hca_, hca_.tables.rdb_window + next.get(qpc.rdb_address),
                                         attributes.responder_depth, responder_slots_.get());
  }
  place_.store(next.bytes);
  context_ = next;
  transport_->modify(engine_state(transition.to), attributes);
}

void QueuePair::enter_error() {
  place_.verify();
  transport_->modify(QpState::error, transport_->attributes());
}

void QueuePair::close() {
  place_.erase();
  extended_place_.erase();
}

void QueuePair::check_may_send() const {
  if (const QpState state = transport_->state(); state == QpState::init || state == QpState::rtr) {
    hca_.card.report(hca_rules.doorbell_object, "rang for a QP in {}",
                     state == QpState::init ? "INIT" : "RTR");
  }
}

bool QueuePair::fetch_send(transport::SendRequest& request, transport::SegmentList& data) {
  const Card::Cause cause{hca_.card, "the send queue of QP", number()};
  const auto wqe = rings_->fetch_send();
  if (!wqe) return false;
  request.tag = wqe->tag.packed();
  if (in_error()) return true;  // it is only flushed, and Linux drains any QP with an RDMA write
  if (wqe->bytes.empty() || !decode_send_wqe(hca_, context_, wqe->bytes, request, data)) {
    request.fault = transport::Status::local_qp_operation;
  }
  request.signalled = request.signalled || context_.get(qpc.signal_all_sends);
  return true;
}

bool QueuePair::fetch_receive(transport::ReceiveRequest& request, transport::SegmentList& data) {
  const Card::Cause cause{hca_.card, "the receive queue of QP", number()};
  return srq_ ? srq_->fetch(request, data) : rings_->fetch_receive(request, data, in_error());
}

std::optional<ReportRing::Slot> QueuePair::format(const transport::Completion& completion) {
  if (completion.status != transport::Status::success) {
    Image<ErrorCqe> entry = format_error_cqe(completion, number(), hca_.random);
    return rings_->finish_error_cqe(completion, entry) ? std::optional{entry.bytes} : std::nullopt;
  }
  const bool signalled =
      completion.is_send ? completion.signalled
                         : context_.get(qpc.signal_all_receives) || WqeTag::from(completion.tag).signalled;
  return signalled ? std::optional{format_cqe(completion, setup_, hca_.random).bytes} : std::nullopt;
}

void QueuePair::complete(const transport::Completion& completion) {
  const Card::Cause cause{hca_.card, "a completion of QP", number()};
  const auto entry = format(completion);
  rings_->retire(completion);
  const bool failed = completion.status != transport::Status::success;
  CompletionQueue& cq = completion.is_send ? *send_cq_ : *receive_cq_;
  if (entry && !cq.push(*entry, failed || (!completion.is_send && completion.solicited))) transport_->fail();
}

void QueuePair::raise(transport::QpEvent event) {
  hca_.events.post_late(hca_.events.about(static_cast<EventType>(event), number()));
}

}  // namespace barehca::model::mthca
