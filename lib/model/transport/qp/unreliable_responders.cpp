// UC, UD, QP0 and QP1: what cannot be taken is dropped in silence. Only a bad receive request is an error.
#include "lib/model/transport/qp/responder.hpp"

namespace barehca::model::transport {
namespace {

class UcResponder final : public ConnectedResponder {
 public:
  using ConnectedResponder::ConnectedResponder;

  // A gap loses the message under way. Its receive stays in hand for the next, which may have any PSN.
  void receive(const wire::Packet& packet, u16 pkey_index) override {
    if (packet.bth.psn != next_psn() || wire::traits_of(packet.bth.kind).first) drop_message();
    expect(first_sequence(packet.bth.psn) + 1);
    const Outcome outcome = assemble(packet, pkey_index);
    if (outcome != Outcome::accepted) drop_message();
    if (outcome == Outcome::receive_too_short || outcome == Outcome::receive_unusable) qp().enter_error();
  }
};

class DatagramResponder final : public Responder {
 public:
  using Responder::Responder;

  void receive(const wire::Packet& packet, u16 pkey_index) override {
    const Service service = qp().setup().service;
    PortCounters& counters = qp().port().counters;
    if (service != Service::smi && packet.deth.qkey != qp().current().qkey) {
      ++counters.q_key_violations;
      return;
    }
    if (!hold_receive()) {
      if (service == Service::smi) ++counters.vl15_dropped;
      return;
    }

    std::array<u8, wire::grh_size> junk;
    if (!packet.grh) qp().adapter().world().random().fill(junk);
    if (fill_receive(wire::grh_size, packet.payload) != Status::success ||
        fill_receive(0, packet.grh ? packet.grh_bytes : junk) != Status::success) {
      return qp().enter_error();
    }
    deliver(packet, wire::grh_size + packet.payload.size(), pkey_index);
  }
};

}  // namespace

std::unique_ptr<Responder> make_uc_responder(Qp& qp) { return std::make_unique<UcResponder>(qp); }
std::unique_ptr<Responder> make_datagram_responder(Qp& qp) { return std::make_unique<DatagramResponder>(qp); }

}  // namespace barehca::model::transport
