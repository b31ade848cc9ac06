#include "tests/fuzz/meddler.hpp"

namespace barehca::fuzz {

Meddler::Meddler(torture::Testbed& bed, std::vector<Edit> edits, void (*inspect)(ConstBytes))
    : bed_{bed}, edits_{std::move(edits)}, inspect_{inspect} {
  for (torture::Tap* tap : {&bed.to_client, &bed.to_server}) {
    tap->admits = [this, tap](const wire::Packet& packet) {
      if (packet.bth.transport != wire::Transport::ud || packet.bth.destination_qpn == 0) return true;
      pass_on({tap, packet, {packet.payload.begin(), packet.payload.end()}});
      return false;
    };
  }
}

Meddler::~Meddler() {
  bed_.to_client.admits = bed_.to_server.admits = nullptr;
  for (const Datagram& datagram : kept_) datagram.deliver();
}

void Meddler::pass_on(Datagram datagram) {
  const u32 number = packets_++;
  for (const Edit& edit : edits_) {
    if (edit.packet != number) continue;
    std::vector<u8>& payload = datagram.payload;
    const Bytes tail = Bytes{payload}.subspan(edit.offset % (payload.size() + 1));
    const Bytes place = tail.first(std::min(tail.size(), 1 + edit.length % edit.bytes.size()));
    switch (edit.kind % Edit::kinds) {
      case Edit::overwrite:
        std::copy_n(edit.bytes.begin(), place.size(), place.begin());
        break;
      case Edit::flip:
        std::transform(place.begin(), place.end(), edit.bytes.begin(), place.begin(), std::bit_xor<u8>{});
        break;
      case Edit::cut:
        payload.resize(payload.size() - tail.size());
        break;
      case Edit::lose:
        return;
      case Edit::repeat:
        datagram.deliver();
        break;
      case Edit::repeat_at_the_end:
        kept_.push_back(datagram);
        break;
      default:
        datagram.headers.lrh.slid = load<u16>(edit.bytes.data());
    }
  }
  if (inspect_ != nullptr) inspect_(datagram.payload);
  datagram.deliver();
}

std::vector<Input> edits_of_each(const Input& start, u32 packets) {
  constexpr u8 after_mad_header = 24;
  require(packets > 0, "the drivers talk to each other");
  std::vector<Input> inputs;
  for (u32 number = 0; number < packets; ++number) {
    const auto packet = static_cast<u8>(number);
    append(inputs.emplace_back(start), Edit{packet, Edit::repeat});
    append(inputs.back(), Edit{packet, Edit::flip, after_mad_header, 0, {1}});
  }
  return inputs;
}

}  // namespace barehca::fuzz
