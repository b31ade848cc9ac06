#include "lib/model/mlx4/queue_pairs.hpp"

#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {
namespace {

using transport::Service;

constexpr u32 announce_drain_bit = 1U << 31;
constexpr u32 special_qps = 8;  // the last four are for raw packets, which the model lacks

}  // namespace

QueuePairs::QueuePairs(Hca& hca) : hca_{hca}, table_{hca.card, hca.tables.qps.contexts} {}

void QueuePairs::configure_special(const Command& command) {
  const u32 base = hca_.check_number(command.modifier);
  if (base % special_qps != 0) refuse(hca_.card, rules.qp_special, "started the block at {:#x}", base);
  for (const u32 first : {special_base_, base}) {
    for (u32 number = first; first != 0 && number < first + special_qps; ++number) {
      if (table_.lookup(number)) {
        refuse(hca_.card, rules.qp_special, "changed the role of QP {:#x} outside RESET", number);
      }
    }
  }
  special_base_ = base;
}

Service QueuePairs::service_of(u32 number, const Image<Qpc>& context) const {
  const QpcService service = context.get(qpc.service);
  const u32 place = number - special_base_;
  const bool in_block = special_base_ != 0 && place < special_qps;
  if (in_block != (service == QpcService::mlx) || (in_block && place >= 2 * Profile::ports)) {
    refuse(hca_.card, rules.qp_special, "gave transport {} to QP {:#x}, with the special block at {:#x}",
           static_cast<u32>(service), number, special_base_);
  }
  if (in_block) return place < Profile::ports ? Service::smi : Service::gsi;
  if (service == QpcService::rc) return Service::rc;
  if (service == QpcService::uc) return Service::uc;
  hca_.check_field(service == QpcService::ud, qpc.service, static_cast<u64>(service));
  return Service::ud;
}

/// The mailbox is three nested layouts, each with reserved bits of its own.
Image<QpTransition> QueuePairs::read_mailbox(const Command& command) const {
  const auto mailbox = Image<QpTransition>::from(command.mailbox().data());
  auto context = mailbox.part<Qpc>(QpTransition::context_at);
  for (const u32 at : {Qpc::primary_path_at, Qpc::alternate_path_at}) {
    auto path = context.part<QpPath>(at);
    store(&path.bytes[QpPath::gid_at], wire::Gid{});
    check_reserved_bits(hca_.card, path);
    context.set_part(at, Image<QpPath>{});
  }
  check_reserved_bits(hca_.card, context);
  return mailbox;
}

void QueuePairs::create(u32 number, const Image<QpTransition>& mailbox) {
  Image<Qpc> context;
  latch(transition_of(Opcode::rst2init_qp), mailbox, context);
  const Service service = service_of(number, context);
  if (context.get(qpc.service) == QpcService::mlx) {
    qp_path.port_index.write(&context.bytes[Qpc::primary_path_at], number % Profile::ports);
  }
  table_.create(number, hca_, number, service, context);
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
  const bool exists = table_.lookup(number) != nullptr;
  if (exists) table_.take(number)->close();
}

void QueuePairs::query(const Command& command) {
  const auto qp = table_.lookup(hca_.check_number(command.modifier));
  Image<QpTransition> mailbox;
  if (qp) mailbox.set_part(QpTransition::context_at, qp->current_context());
  command.reply(mailbox.bytes);
}

}  // namespace barehca::model::mlx4
