#include "lib/model/mlx4/cqe_format.hpp"

#include "lib/model/mlx4/layout/wqe.hpp"

namespace barehca::model::mlx4 {
namespace {

using transport::Completion;
using transport::Operation;

constexpr u32 first_undefined_byte = 0x04;
constexpr u32 undefined_bytes = 0x18;

/// In the order of transport::Operation.
constexpr std::array send_opcodes{
    WqeOpcode::send, WqeOpcode::send_immediate, WqeOpcode::write,     WqeOpcode::write_immediate,
    WqeOpcode::read, WqeOpcode::compare_swap,   WqeOpcode::fetch_add, WqeOpcode::nop};
static_assert(send_opcodes.size() == static_cast<std::size_t>(Operation::nop) + 1);

CqeOpcode receive_opcode(const Completion& completion) {
  if (!completion.has_immediate) return CqeOpcode::received_send;
  const auto is = [&](wire::PacketKind kind) {
    return completion.wire_opcode == wire::Bth{.transport = wire::Transport::rc, .kind = kind}.opcode() ||
           completion.wire_opcode == wire::Bth{.transport = wire::Transport::uc, .kind = kind}.opcode();
  };
  return is(wire::PacketKind::write_only_immediate) || is(wire::PacketKind::write_last_immediate)
             ? CqeOpcode::received_write_immediate
             : CqeOpcode::received_send_immediate;
}

void describe_receive(Image<Cqe>& entry, const Completion& completion) {
  entry.set(cqe.opcode, receive_opcode(completion)).set(cqe.byte_count, completion.byte_count);
  if (completion.has_immediate) {
    entry.set(cqe.immediate, completion.immediate);
  } else {
    entry.set(cqe.pkey_index, completion.pkey_index & cqe.pkey_index.max());
  }
  entry.set(cqe.remote_qpn, completion.source_qpn).set(cqe.remote_lid, completion.source_lid);
  entry.set(cqe.sl, completion.service_level).set(cqe.has_grh, completion.has_grh);
  entry.set(cqe.path_bits, completion.destination_path_bits & cqe.path_bits.max());
  entry.set(cqe.checksum_status, 0);
}

}  // namespace

Image<Cqe> format_cqe(const Completion& completion, u32 qpn, Random& junk) {
  Image<Cqe> entry;
  junk.fill(Bytes{entry.bytes}.subspan(first_undefined_byte, undefined_bytes));
  entry.set(cqe.qpn, qpn).set(cqe.wqe_counter, completion.tag).set(cqe.is_send, completion.is_send);
  if (completion.status != transport::Status::success) {
    entry.set(cqe.opcode, CqeOpcode::error).set(cqe.syndrome, static_cast<u32>(completion.status));
  } else if (completion.is_send) {
    entry.set(cqe.opcode, static_cast<CqeOpcode>(send_opcodes[static_cast<u32>(completion.operation)]));
    if (completion.operation == Operation::read) entry.set(cqe.byte_count, completion.byte_count);
  } else {
    describe_receive(entry, completion);
  }
  return entry;
}

}  // namespace barehca::model::mlx4
