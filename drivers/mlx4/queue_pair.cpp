#include "drivers/mlx4/queue_pair.hpp"

#include "drivers/common/objects/qp_context.hpp"
#include "drivers/mlx4/geometry.hpp"
#include "drivers/mlx4/paths.hpp"

namespace barehca::mlx4 {
namespace {

using layout::qp_mailbox;
using layout::qp_path;
using layout::QpMailbox;
using provider::QpKind;

// These have no counterpart in verbs. They are the values that Linux has run on real cards.
constexpr u32 ack_request_frequency = 8;
constexpr u32 schedule_policy = 3;
constexpr u8 qp0_service_level = 15;
constexpr u32 datagram_mtu = 4096;
constexpr u32 log_datagram_bytes = 13;
constexpr u32 log_special_bytes = 11;

}  // namespace

Qp::Qp(Hca& hca, const provider::QpSpec& spec)
    : common::Qp{hca.core, spec, qp_geometry(spec.kind, spec.sizes, hca.card.limits)},
      hca_{hca},
      context_{hca.card.icm.qpc, index()},
      auxiliary_context_{hca.card.icm.auxc, index()},
      alternate_context_{hca.card.icm.altc, index()},
      read_buffers_{hca.card.icm.rdmarc, index()},
      cmpt_{hca.card.icm.qp_cmpt, index()},
      record_{hca.records},
      memory_{core_, geometry_.bytes()} {
  rings_.send.doorbell = hca.doorbell(layout::SendDoorbell::uar_offset);
  rings_.send.doorbell_qpn = layout::send_doorbell.qpn.place(number());
  rings_.receive.record = record_.data();
  start(memory_.data(), send_path(transport(), core_.vector_code), common::receive_path(core_.vector_code));
}

void Qp::format_rings() noexcept {
  format(rings_.send);
  format(rings_.receive);
}

void Qp::put_packet(const provider::RawPacket& packet) noexcept {
  mlx4::put_packet(rings_.send, packet, kind_ == QpKind::smi);
}

Image<layout::QpPath> Qp::encode(const AlternatePath& path) const {
  Image<layout::QpPath> image = core_.addressing.encode(qp_path, path.port, path.address);
  image.set(qp_path.pkey_index, path.pkey_index).set(qp_path.ack_timeout, path.ack_timeout);
  image.set(qp_path.counter, layout::QpPath::no_counter).set(qp_path.policy, schedule_policy);
  image.set(qp_path.second_port, path.port == 2).set(qp_path.not_qp0, kind_ != QpKind::smi);
  if (kind_ == QpKind::smi) image.set(qp_path.service_level, qp0_service_level);
  return image;
}

void Qp::run_transition(common::Command command, const QpAttributes& attributes, const QpChange& change) {
  Image<QpMailbox> mailbox = context_of(qp_mailbox);
  put_ring_shapes(qp_mailbox, mailbox);
  memory_.put_into(qp_mailbox, mailbox);
  if (geometry_.receive.slots > 0) mailbox.set(qp_mailbox.receive_record, record_.iova());
  mailbox.set(qp_mailbox.uar, hca_.uar()).set(qp_mailbox.ack_request_frequency, ack_request_frequency);

  common::put_attributes(qp_mailbox, mailbox, attributes, change);
  mailbox.set(qp_mailbox.rnr_retry, attributes.rnr_retry_count);
  mailbox.set_part(QpMailbox::primary_path_offset, encode(common::primary_path(attributes)));
  if (attributes.alternate) mailbox.set_part(QpMailbox::alternate_path_offset, encode(*attributes.alternate));

  // The card learns a QP's port from its schedule queue, on the way to ready_to_receive or later.
  mailbox.set(qp_mailbox.take_schedule_queue,
              change.path || (change.port && attributes.state == QpState::send_drained));
  if (!common::is_connected(kind_)) {
    mailbox.set(qp_mailbox.mtu_code, common::mtu_code(datagram_mtu));
    mailbox.set(qp_mailbox.log_message_bytes, kind_ == QpKind::ud ? log_datagram_bytes : log_special_bytes);
  } else if (attributes.mtu != 0) {
    mailbox.set(qp_mailbox.mtu_code, common::mtu_code(attributes.mtu));
    mailbox.set(qp_mailbox.log_message_bytes, hca_.card.limits.log_message_bytes);
  }
  command.input = mailbox;
  core_.firmware.run(command);
}

QpAttributes Qp::run_query(common::Command command, const QpAttributes& known) {
  Image<QpMailbox> mailbox;
  command.output = mailbox;
  core_.firmware.run(command);
  const auto decode = [&](u32 offset) {
    const auto path = mailbox.part<layout::QpPath>(offset);
    const u8 port = path.get(qp_path.second_port) ? 2 : 1;
    return AlternatePath{core_.addressing.decode(qp_path, port, path, core_.limits.gids), port,
                         path.get(qp_path.pkey_index), path.get(qp_path.ack_timeout)};
  };
  const common::QueriedPaths paths{decode(QpMailbox::primary_path_offset),
                                   decode(QpMailbox::alternate_path_offset),
                                   mailbox.get(qp_mailbox.rnr_retry)};
  return common::attributes_of(qp_mailbox, mailbox, paths, known);
}

}  // namespace barehca::mlx4
