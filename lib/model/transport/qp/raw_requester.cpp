// QP0 and QP1, where the driver builds each packet and the card adds only the source LID and the ICRC.
#include "lib/model/transport/management/layout.hpp"
#include "lib/model/transport/qp/requester.hpp"
#include "lib/model/transport/rules.hpp"

namespace barehca::model::transport {
namespace {

class RawRequester final : public Requester {
 public:
  using Requester::Requester;

 private:
  [[nodiscard]] Status refusal(const Work& work) const override {
    const Operation operation = work.request.operation;
    if (is_write(operation) || fetches_data(operation)) return Status::local_qp_operation;
    return work.data.length > qp().current().mtu ? Status::local_length : Status::success;
  }

  bool send_next(Transmitter& transmitter) override {
    const Work* const work = fetch();
    if (work == nullptr) return false;
    if (work->first == work->end) return complete_oldest(work->status);

    std::array<u8, wire::max_payload_size> buffer;
    const Bytes bytes = Bytes{buffer}.first(work->data.length);
    if (!qp().memory().gather(work->data, 0, bytes)) return complete_oldest(Status::local_protection);
    // The card does not look at what it sends: a bad packet completes, and is lost on the way.
    if (wire::Packet packet; parse(bytes, packet) && is_consistent(packet, work->request.raw)) {
      if (!work->request.raw.keep_source_lid)
        packet.lrh.slid = qp().port().settings.source_lid(packet.lrh.slid);
      std::copy(packet.payload.begin(), packet.payload.end(), transmitter.begin(packet, sizeof(Mad)).begin());
      transmitter.finish();
    }
    return complete_oldest(Status::success);
  }

  bool parse(ConstBytes bytes, wire::Packet& packet) const {
    const wire::ParseError error = wire::parse(bytes, packet);
    if (error != wire::ParseError::none) {
      card().report(transport_rules.raw_malformed, "sent {} bytes with {}", bytes.size(),
                    wire::describe(error));
      return false;
    }
    if (packet.bth.transport == wire::Transport::ud && packet.payload.size() == sizeof(Mad)) return true;
    card().report(transport_rules.raw_malformed, "sent opcode {:#x} with a payload of {} bytes",
                  packet.bth.opcode(), packet.payload.size());
    return false;
  }

  [[nodiscard]] bool is_consistent(const wire::Packet& packet, const RawControl& control) const {
    const wire::Lrh& lrh = packet.lrh;
    const bool is_qp0 = qp().setup().service == Service::smi;
    const u8* const mad = packet.payload.data();
    if (control.dlid != lrh.dlid || control.service_level != lrh.service_level) {
      card().report(transport_rules.raw_control,
                    "gave DLID {:#x} and SL {} for an LRH with DLID {:#x} and SL {}", control.dlid,
                    control.service_level, lrh.dlid, lrh.service_level);
    } else if (control.vl15 != is_qp0 || (lrh.virtual_lane == wire::management_lane) != is_qp0) {
      card().report(transport_rules.raw_lane, "sent on VL{} with the VL15 flag {}", lrh.virtual_lane,
                    control.vl15 ? "set" : "clear");
    } else if (packet.deth.source_qpn != (is_qp0 ? 0U : 1U)) {
      card().report(transport_rules.raw_source, "named source QP {:#x}", packet.deth.source_qpn);
    } else if (lrh.slid == permissive_lid && !control.keep_source_lid) {
      card().report(transport_rules.raw_source, "let the card replace the permissive source LID");
    } else if (mad_header.management_class.read(mad) == MadClass::subnet_directed &&
               mad_header.method.read(mad) == Method::get_response && !mad_header.returning.read(mad)) {
      card().report(transport_rules.smp_direction, "sent a response that is marked as outbound");
    } else {
      return true;
    }
    return false;
  }

  [[nodiscard]] Card& card() const { return qp().adapter().card; }
};

}  // namespace

std::unique_ptr<Requester> make_raw_requester(Qp& qp) { return std::make_unique<RawRequester>(qp); }

}  // namespace barehca::model::transport
