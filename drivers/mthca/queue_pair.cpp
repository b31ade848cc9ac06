#include "drivers/mthca/queue_pair.hpp"

#include "drivers/common/objects/qp_context.hpp"

namespace barehca::mthca {
namespace {

using layout::qp_mailbox;
using layout::qp_path;
using layout::QpMailbox;

// These have no counterpart in verbs. They are the values that Linux has run on real cards.
constexpr u32 ack_request_frequency = 10;
constexpr u32 flight_limit = 9;
constexpr u32 rc_schedule_queue = 2;
constexpr u32 log_connected_message_bytes = 31;
constexpr u32 datagram_mtu = 2048;

}  // namespace

Qp::Qp(common::Core& core, const provider::QpSpec& spec, const CardLimits& limits, const TablePlan& plan)
    : common::Qp{core, spec, qp_geometry(spec.kind, spec.sizes, limits)},
      memory_{core, pd_, geometry_.bytes()},
      rdb_address_{static_cast<u32>(plan.rdb.address_of(index()))} {}

void Qp::put_paths(Image<QpMailbox>& mailbox, const QpAttributes& attributes) const {
  const auto put = [&](u32 offset, const AlternatePath& path) {
    Image<layout::QpPath> image = core_.addressing.encode(qp_path, path.port, path.address);
    image.set(qp_path.port, path.port)
        .set(qp_path.pkey_index, path.pkey_index)
        .set(qp_path.ack_timeout, path.ack_timeout);
    mailbox.set_part(offset, image.set(qp_path.rnr_retry, attributes.rnr_retry_count));
  };
  put(QpMailbox::primary_path_offset, common::primary_path(attributes));
  put(QpMailbox::alternate_path_offset,
      attributes.alternate.value_or(AlternatePath{.port = 0, .ack_timeout = 0}));
}

void Qp::run_transition(common::Command command, const QpAttributes& attributes, const QpChange& change) {
  Image<QpMailbox> mailbox = context_of(qp_mailbox);
  common::put_attributes(qp_mailbox, mailbox, attributes, change);
  put_paths(mailbox, attributes);
  mailbox.set(qp_mailbox.ring_key, memory_.key()).set(qp_mailbox.rdb_address, rdb_address_);
  mailbox.set(qp_mailbox.events, true).set(qp_mailbox.signal_all_receives, true);
  mailbox.set(qp_mailbox.ack_request_frequency, ack_request_frequency)
      .set(qp_mailbox.flight_limit, flight_limit);
  const bool initiates = attributes.initiator_depth > 0;
  mailbox.set(qp_mailbox.may_write, true)
      .set(qp_mailbox.may_read, initiates)
      .set(qp_mailbox.may_atomic, initiates);
  if (!common::is_connected(kind_)) {
    mailbox.set(qp_mailbox.mtu_code, common::mtu_code(datagram_mtu))
        .set(qp_mailbox.log_message_bytes, log2_up(datagram_mtu));
  } else if (attributes.mtu != 0) {
    mailbox.set(qp_mailbox.mtu_code, common::mtu_code(attributes.mtu))
        .set(qp_mailbox.log_message_bytes, log_connected_message_bytes);
  }
  const bool schedules = kind_ == provider::QpKind::rc && attributes.state == QpState::ready_to_receive;
  put_mode_fields(mailbox, schedules ? rc_schedule_queue : 0);
  mailbox.set(qp_mailbox.take_schedule_queue, schedules)
      .set(qp_mailbox.take_port, change.port && !common::is_special(kind_));
  mailbox.set(qp_mailbox.take_alternate_rnr_retry, change.rnr_retry_count.has_value());
  command.input = mailbox;
  core_.firmware.run(command);
}

QpAttributes Qp::run_query(common::Command command, const QpAttributes& known) {
  Image<QpMailbox> mailbox;
  command.output = mailbox;
  core_.firmware.run(command);
  const auto primary = mailbox.part<layout::QpPath>(QpMailbox::primary_path_offset);
  const auto decode = [&](const Image<layout::QpPath>& path) {
    const u8 port = path.get(qp_path.port);
    return AlternatePath{core_.addressing.decode(qp_path, port, path, core_.limits.gids), port,
                         path.get(qp_path.pkey_index), path.get(qp_path.ack_timeout)};
  };
  const common::QueriedPaths paths{decode(primary),
                                   decode(mailbox.part<layout::QpPath>(QpMailbox::alternate_path_offset)),
                                   primary.get(qp_path.rnr_retry)};
  return common::attributes_of(qp_mailbox, mailbox, paths, known);
}

}  // namespace barehca::mthca
