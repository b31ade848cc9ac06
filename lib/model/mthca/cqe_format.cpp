#include "lib/model/mthca/cqe_format.hpp"

namespace barehca::model::mthca {
namespace {

using transport::Completion;
using transport::Service;

// Both from a real Sinai's error CQEs, which were of syndrome 2. Other syndromes' codes are unknown.
constexpr u32 real_marker = 0x10;
constexpr u32 real_vendor_code = 0x68;

constexpr u32 pkey_index_shift = 16;
constexpr u32 first_undefined_byte = 0x04;
constexpr u32 undefined_bytes = 0x14;

u32 address_and_size(const WqeTag& wqe) { return wqe.address | wqe.units; }

void describe_receive(Image<Cqe>& entry, const Completion& completion, Service service) {
  entry.set(cqe.byte_count, completion.byte_count).set(cqe.opcode, completion.wire_opcode);
  if (completion.has_immediate) entry.set(cqe.immediate, completion.immediate);
  if (service == Service::rc || service == Service::uc) return;

  entry.set(cqe.remote_qpn, completion.source_qpn).set(cqe.remote_lid, completion.source_lid);
  entry.set(cqe.sl, completion.service_level).set(cqe.has_grh, completion.has_grh);
  entry.set(cqe.path_bits, completion.destination_path_bits & cqe.path_bits.max());
  if (service == Service::ud) return;

  entry.set(cqe.immediate,
            u32{completion.pkey_index} << pkey_index_shift | (entry.get(cqe.immediate) & 0xffff));
  if (service == Service::gsi) {
    const wire::Bth claimed{.transport = wire::Transport::ud, .kind = wire::PacketKind::send_only_immediate};
    entry.set(cqe.opcode, claimed.opcode());
  }
}

}  // namespace

Image<Cqe> format_cqe(const Completion& completion, const transport::QpSetup& qp, Random& junk) {
  const WqeTag wqe = WqeTag::from(completion.tag);
  Image<Cqe> entry;
  junk.fill(Bytes{entry.bytes}.subspan(first_undefined_byte, undefined_bytes));
  entry.set(cqe.qpn, qp.qpn).set(cqe.wqe_address, address_and_size(wqe)).set(cqe.ip_ok, false);
  if (completion.is_send) {
    entry.set(cqe.is_send, true).set(cqe.opcode, static_cast<u32>(wqe.opcode));
    if (wqe.opcode == WqeOpcode::read) entry.set(cqe.byte_count, completion.byte_count);
  } else {
    describe_receive(entry, completion, qp.service);
  }
  return entry;
}

Image<ErrorCqe> format_error_cqe(const Completion& completion, u32 qpn, Random& junk) {
  const auto syndrome = static_cast<Syndrome>(completion.status);
  Image<ErrorCqe> entry;
  entry.set(error_cqe.qpn, qpn).set(error_cqe.syndrome, syndrome).set(error_cqe.marker, real_marker);
  entry.set(error_cqe.vendor_code, syndrome == Syndrome::local_qp_operation
                                       ? real_vendor_code
                                       : junk.next() & error_cqe.vendor_code.max());
  entry.set(error_cqe.undefined, junk.next() & error_cqe.undefined.max());
  entry.set(error_cqe.wqe_address, address_and_size(WqeTag::from(completion.tag)));
  entry.set(error_cqe.opcode, completion.is_send ? ErrorCqe::send_opcode : ErrorCqe::receive_opcode);
  return entry;
}

}  // namespace barehca::model::mthca
