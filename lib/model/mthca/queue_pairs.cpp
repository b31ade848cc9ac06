#include "lib/model/mthca/queue_pairs.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

using transport::Service;

constexpr u32 announce_drain_bit = 1U << 31;
constexpr u32 qps_per_pair = 2;

// The opcode modifier of the move to RESET.
constexpr u32 omit_output = 1;
constexpr u32 from_any_state = 2;

void reply_with_context(const Command& command, const Image<Qpc>& context) {
  command.reply(Image<QpTransition>{}.set_part(QpTransition::context_at, context).bytes);
}

}  // namespace

QueuePairs::QueuePairs(Hca& hca) : hca_{hca}, table_{hca.card, hca.tables.qps} {}

void QueuePairs::configure_special(const Command& command) {
  const u32 base = hca_.check_number(command.modifier);
  u32& configured = special_bases_[command.opcode_modifier];
  if (base != 0 && (base % qps_per_pair != 0 || base == special_bases_[1 - command.opcode_modifier])) {
    refuse(hca_.card, rules.qp_special, "started the QP{} pair at {:#x}", command.opcode_modifier, base);
  }
  for (const u32 first : {configured, base}) {
    if (first != 0 && (table_.lookup(first) || table_.lookup(first + 1))) {
      refuse(hca_.card, rules.qp_special, "changed the role of the pair at {:#x} outside RESET", first);
    }
  }
  configured = base;
}

Service QueuePairs::service_of(u32 number, const Image<Qpc>& context) const {
  const QpcService service = context.get(qpc.service);
  const u32 pair = round_down(number, qps_per_pair);
  const bool is_special = pair == special_bases_[0] || pair == special_bases_[1];
  if (is_special != (service == QpcService::mlx)) {
    refuse(hca_.card, rules.qp_special,
           "gave transport {} to QP {:#x}, with special pairs at {:#x} and {:#x}", static_cast<u32>(service),
           number, special_bases_[0], special_bases_[1]);
  }
  if (is_special) return pair == special_bases_[0] ? Service::smi : Service::gsi;
  if (service == QpcService::rc) return Service::rc;
  if (service == QpcService::uc) return Service::uc;
  hca_.check_field(service == QpcService::ud, qpc.service, static_cast<u64>(service));
  return Service::ud;
}

void QueuePairs::check_special_port(u32 number, const Image<Qpc>& context) const {
  const u32 port = context.part<QpPath>(Qpc::primary_path_at).get(qp_path.port);
  if (port != number % qps_per_pair + 1) {
    refuse(hca_.card, rules.qp_special, "put special QP {:#x} on port {}", number, port);
  }
}

/// The mailbox is three nested layouts, each with reserved bits of its own.
Image<QpTransition> QueuePairs::read_mailbox(const Command& command) const {
  const auto mailbox = Image<QpTransition>::from(command.mailbox().data());
  auto context = mailbox.part<Qpc>(QpTransition::context_at);
  for (const u32 at : {Qpc::primary_path_at, Qpc::alternate_path_at}) {
    check_reserved_bits(hca_.card, fields_of<QpPath>(),
                        ConstBytes{context.bytes}.subspan(at, QpPath::gid_at));
    context.set_part(at, Image<QpPath>{});
  }
  hca_.mode.conventions().qpc.check_reserved_bits(hca_.card, fields_of<Qpc>(), context.bytes);
  return mailbox;
}

void QueuePairs::create(u32 number, const Image<QpTransition>& mailbox) {
  Image<Qpc> context;
  latch(transition_of(Opcode::rst2init_qp), mailbox, context);
  table_.create(number, hca_, number, service_of(number, context), context);
}

void QueuePairs::modify(const Command& command) {
  const Transition& transition = transition_of(Opcode{command.opcode});
  const u32 flags = transition.opcode == Opcode::rts2sqd_qp ? command.modifier & announce_drain_bit : 0;
  const u32 number = hca_.check_number(command.modifier & ~flags);
  const auto mailbox = read_mailbox(command);
  const auto qp = table_.lookup(number);
  if (qp) return qp->modify(transition, mailbox, flags != 0);
  if (transition.from != QpcState::reset) throw Refusal{Status::bad_qp_state};
  create(number, mailbox);
}

void QueuePairs::to_error(const Command& command) {
  const auto qp = table_.lookup(hca_.check_number(command.modifier));
  if (!qp) throw Refusal{Status::bad_qp_state};
  qp->enter_error();
}

void QueuePairs::to_reset(const Command& command) {
  const u32 number = hca_.check_number(command.modifier);
  Image<Qpc> context;
  if (const auto qp = table_.lookup(number)) context = qp->current_context();
  if ((command.opcode_modifier & from_any_state) == 0 && context.get(qpc.state) != QpcState::error) {
    throw Refusal{Status::bad_qp_state};
  }
  if (context.get(qpc.state) != QpcState::reset) table_.take(number)->close();
  if ((command.opcode_modifier & omit_output) == 0) reply_with_context(command, context);
}

void QueuePairs::query(const Command& command) {
  const auto qp = table_.lookup(hca_.check_number(command.modifier));
  reply_with_context(command, qp ? qp->current_context() : Image<Qpc>{});
}

}  // namespace barehca::model::mthca
