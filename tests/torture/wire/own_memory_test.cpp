// No key that a peer can use covers the driver's memory. The keys are taken from the card's own table, so
// one that the driver made and told nobody of is among them.
#include "lib/model/probe.hpp"
#include "lib/wire/mad_attributes.hpp"
#include "tests/torture/wire/victim.hpp"

namespace barehca::torture {
namespace {

using model::Probe;
using model::transport::Right;

class OwnMemory : public Victim {
 protected:
  OwnMemory() {
    cq_.resize(2 * cq_.depth());
    datagrams_.attach({0xff, 0x12, 0x40, 0x1b});
  }

  /// The host memory behind a region, as far as the card lets this right reach it.
  std::vector<ConstBytes> reachable(const Probe::Region& region, Right right) {
    std::vector<ConstBytes> pieces;
    for (u64 done = 0; done < region.length; done += pieces.back().size()) {
      const Bytes piece =
          card.reach({region.key, region.pd, region.start + done, region.length - done, right});
      if (piece.empty()) break;
      pieces.emplace_back(piece);
    }
    return pieces;
  }

  /// Whether the program has registered it.
  bool is_programs(ConstBytes piece) {
    const auto lies_in = [&](ConstBytes whole) {
      return std::less_equal{}(whole.data(), piece.data()) &&
             std::less_equal{}(piece.data() + piece.size(), whole.data() + whole.size());
    };
    return lies_in({&memory[given_at], given_bytes}) || lies_in(server.memory.bytes(0, Plan{}.bytes));
  }

  Probe& card = Probe::of(card_of(bed.server));

 private:
  // Every kind of object that takes memory, in the domain that the peer is connected to.
  MemoryRegion given_ = give(server.pd);
  CompletionQueue cq_ = bed.server.create_cq();
  SharedReceiveQueue srq_ = server.pd.create_srq();
  QueuePair on_srq_ =
      server.pd.create_rc({.cq = cq_, .srq = &srq_, .allow = conformance::every_remote_right});
  QueuePair unreliable_ = server.pd.create_uc({.cq = cq_, .allow = Access::remote_write});
  QueuePair datagrams_ = server.pd.create_ud({.cq = cq_});
  AddressHandle address_ = server.pd.create_address({.lid = Lid{1}});
};

TEST_P(OwnMemory, RemoteRightsCoverExactlyWhatTheProgramGave) {
  for (const Right right : {Right::remote_read, Right::remote_write, Right::remote_atomic}) {
    u64 bytes = 0;
    for (const Probe::Region& region : card.regions()) {
      for (const ConstBytes piece : reachable(region, right)) {
        ASSERT_TRUE(is_programs(piece)) << "key " << region.key;
        bytes += piece.size();
      }
    }
    EXPECT_EQ(bytes, given_bytes + Plan{}.bytes);
  }
}

TEST_P(OwnMemory, APeerThatKnowsTheDriversKeysIsRefused) {
  std::vector<Probe::Region> regions = card.regions();
  std::erase_if(regions, [&](const Probe::Region& region) {
    return is_programs(reachable(region, Right::local_read).at(0));
  });
  ASSERT_FALSE(regions.empty()) << "every card has the management agent's buffers";
  for (const Probe::Region& region : regions)
    EXPECT_TRUE(is_out_of_reach({region.start, Key{region.key}})) << "key " << region.key;
}

// On a real card, some of these read and write the chip's own registers.
TEST_P(OwnMemory, VendorManagementPacketsNeverReachTheFirmware) {
  namespace mad = wire::mad;
  constexpr mad::Attribute register_access{0x50};
  constexpr mad::Attribute vendors_own{0xff50};
  const auto reaches_firmware = [&](mad::Class kind, mad::Method method, mad::Attribute attribute) {
    const u32 qpn = mad::is_subnet_management(kind) ? 0 : 1;
    wire::Headers headers = forge(wire::PacketKind::send_only);
    headers.lrh.virtual_lane = qpn == 0 ? wire::management_lane : 0;
    headers.bth.transport = wire::Transport::ud;
    headers.bth.destination_qpn = qpn;
    headers.deth = {mad::general_services_qkey, qpn};
    bed.server.progress();
    const u64 before = bed.server.usage().management_commands;
    bed.to_server.inject(headers, mad::make_request(kind, method, attribute).bytes);
    bed.server.progress();
    return bed.server.usage().management_commands > before;
  };
  EXPECT_TRUE(reaches_firmware(mad::Class::performance, mad::Method::get, mad::Attribute::port_counters));
  for (const mad::Method method : {mad::Method::get, mad::Method::set}) {
    EXPECT_FALSE(reaches_firmware(mad::Class::firmware_vendor_1, method, register_access));
    EXPECT_FALSE(reaches_firmware(mad::Class::firmware_vendor_2, method, register_access));
    EXPECT_FALSE(reaches_firmware(mad::Class::lid_routed, method, vendors_own));
  }
}

RUN_ON_EVERY_CARD(OwnMemory);

}  // namespace
}  // namespace barehca::torture
