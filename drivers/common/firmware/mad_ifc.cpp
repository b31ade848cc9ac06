#include "drivers/common/firmware/mad_ifc.hpp"

#include <algorithm>

namespace barehca::common {
namespace {

constexpr u8 skip_key_checks = 0x3;
constexpr u8 source_follows = 0x4;

void describe_source(Image<MadIfc>& image, const provider::MadSource& source) {
  image.set(mad_ifc.local_qpn, source.local_qp).set(mad_ifc.remote_qpn, source.qpn);
  image.set(mad_ifc.service_level, source.service_level).set(mad_ifc.path_bits, source.path_bits);
  image.set(mad_ifc.remote_lid, source.lid).set(mad_ifc.pkey_index, source.pkey_index);
  image.set(mad_ifc.has_grh, !source.grh.empty());
  std::ranges::copy(source.grh, image.bytes.begin() + MadIfc::grh_offset);
}

}  // namespace

std::optional<provider::Mad> process_mad(Firmware& firmware, u8 port, const provider::Mad& request,
                                         const provider::MadSource* source) {
  Image<MadIfc> input;
  Image<MadIfc> output;
  std::ranges::copy(request, input.bytes.begin());
  Command command{.opcode = op::mad_ifc,
                  .modifier = port,
                  .opcode_modifier = skip_key_checks,
                  .input = input,
                  .output = output};
  command.output.bytes = command.output.bytes.first(request.size());
  command.output.describe = [](ConstBytes reply) {
    return fmt::format("status={:#x}", mad_ifc.status.read(reply.data()));
  };
  if (source != nullptr) {
    describe_source(input, *source);
    command.modifier |= u32{value_of(source->lid)} << 16;
    command.opcode_modifier = source_follows;
  }
  const FwStatus status = firmware.submit(command).status;
  if (status == FwStatus::bad_packet) return {};
  if (status != FwStatus::ok) firmware.refuse(command, status);
  return load<provider::Mad>(output.bytes.data());
}

}  // namespace barehca::common
