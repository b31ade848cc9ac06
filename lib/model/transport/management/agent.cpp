#include "lib/model/transport/management/agent.hpp"

namespace barehca::model::transport {
namespace {

// M_KeyProtectBits: what a Get with the wrong key is shown.
constexpr u8 show_all = 0, hide_key = 1;

enum class Admission : u8 { full, without_key, refused };

Admission check_m_key(Port& port, const Mad& request, const MadOrigin& origin) {
  PortSettings& settings = port.settings;
  const Instant now = port.adapter().world().now();
  if (settings.m_key_lease_end && now >= *settings.m_key_lease_end) {
    settings.m_key_protection = show_all;  // the manager has gone: let another learn the key
    settings.m_key_lease_end.reset();
  }
  if (!origin.check_m_key || settings.m_key == 0) return Admission::full;
  if (mad_header.m_key.read(request.data()) == settings.m_key) {
    settings.m_key_lease_end.reset();
    return Admission::full;
  }
  if (mad_header.method.read(request.data()) == Method::get && settings.m_key_protection <= hide_key) {
    return settings.m_key_protection == hide_key ? Admission::without_key : Admission::full;
  }
  ++port.counters.m_key_violations;
  if (settings.m_key_lease_seconds != 0 && !settings.m_key_lease_end) {
    settings.m_key_lease_end = now + std::chrono::seconds{settings.m_key_lease_seconds};
  }
  port.traps().bad_m_key(request, origin.source_lid);
  return Admission::refused;
}

bool is_subnet(MadClass kind) { return kind == MadClass::subnet || kind == MadClass::subnet_directed; }

MadStatus execute(Port& port, u8* mad) {
  const MadClass kind = mad_header.management_class.read(mad);
  const Method method = mad_header.method.read(mad);
  if (mad_header.base_version.read(mad) != mad_version || mad_header.class_version.read(mad) != mad_version) {
    return MadStatus::bad_version;
  }
  if (method != Method::get && method != Method::set) return MadStatus::unsupported_method;
  const Query query{port, method == Method::set, mad_header.modifier.read(mad), mad + MadHeader::data_offset};
  const u16 attribute = mad_header.attribute.read(mad);
  if (is_subnet(kind)) return answer_subnet(SubnetAttribute{attribute}, query);
  if (kind == MadClass::performance) return answer_performance(PerformanceAttribute{attribute}, query);
  return MadStatus::unsupported_attribute;
}

}  // namespace

std::optional<Mad> answer_mad(Port& port, const Mad& request, const MadOrigin& origin) {
  const MadClass kind = mad_header.management_class.read(request.data());
  const Method method = mad_header.method.read(request.data());
  const bool served = is_subnet(kind) || kind == MadClass::performance || kind == MadClass::first_vendor ||
                      kind == MadClass::second_vendor;
  if (!served || method == Method::trap || method >= Method::get_response) return std::nullopt;

  const Admission admission = is_subnet(kind) ? check_m_key(port, request, origin) : Admission::full;
  if (admission == Admission::refused) return std::nullopt;
  if (method == Method::trap_repress) {
    port.traps().repress(mad_header.transaction.read(request.data()));
    return request;
  }

  Mad answer = request;
  mad_header.status.write(answer.data(), execute(port, answer.data()));
  mad_header.method.write(answer.data(), Method::get_response);
  if (admission == Admission::without_key &&
      SubnetAttribute{mad_header.attribute.read(answer.data())} == SubnetAttribute::port_info) {
    port_info.m_key.write(&answer[MadHeader::data_offset], 0);
  }
  return answer;
}

}  // namespace barehca::model::transport
