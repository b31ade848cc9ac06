// No input from a driver may crash the model. The sanitizer builds give this test its teeth.
#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {
namespace {

class Hostile : public Behaviour, public testing::WithParamInterface<u64> {
 protected:
  void TearDown() override {}

  void spoil(Bytes bytes) {
    for (u64 flips = dice_.below(4); flips > 0; --flips)
      bytes[dice_.below(bytes.size())] ^= 1U << dice_.below(8);
  }

  template <class Object>
  Object spoiled(Object object) {
    spoil(object.context.bytes);
    return object;
  }

  void create_something() {
    Image<Mpt> region = plan_region();
    spoil(region.bytes);
    create(region);
    create(spoiled(plan_cq(2)));
    create(spoiled(plan_eq(2)));
    create(spoiled(plan_srq()));
  }

  void run_a_qp() {
    constexpr std::array services{QpcService::rc, QpcService::uc, QpcService::ud};
    constexpr std::array opcodes{WqeOpcode::send, WqeOpcode::write_immediate, WqeOpcode::read,
                                 WqeOpcode::fetch_add};
    TestQp qp = plan_qp(services[dice_.below(services.size())]);
    qp.context.set(qpc.remote_qpn, qp.number);
    for (const Opcode step :
         {Opcode::rst2init_qp, Opcode::init2rtr_qp, Opcode::rtr2rts_qp, Opcode::rts2rts_qp}) {
      modify(spoiled(qp), step, dice_.next());
    }
    for (int count = 0; count < 4; ++count) {
      post_receive(qp, {buffer(), buffer()});
      Wqe wqe{opcodes[dice_.below(opcodes.size())]};
      if (qp.context.get(qpc.service) == QpcService::ud) wqe.add(datagram_to(qp.number));
      auto doorbell = stage(qp, {wqe.add(buffer()).add(buffer()).add(buffer(8))});
      if (dice_.chance(0.2)) spoil(doorbell.bytes);
      spoil({receive_slot(qp, 0), 2 * stride << log_ring});
      ring(doorbell);
      settle();
      while (poll(cq)) continue;
    }
  }

  void send_any_command() {
    constexpr u64 lowest_bring_up_opcode = 0xff6;
    const u64 opcode =
        dice_.chance(0.9) ? 0x009 + dice_.below(0x38) : lowest_bring_up_opcode + dice_.below(10);
    const std::array modifiers{client.number, cq.number, eq.number, static_cast<u32>(dice_.next())};
    spoil({host.at(inbox), Qpc::size});
    command(static_cast<Opcode>(opcode), {.input = dice_.chance(0.8) ? inbox : dice_.next(),
                                          .modifier = modifiers[dice_.below(modifiers.size())],
                                          .opcode_modifier = static_cast<u32>(dice_.below(8) / 5)});
  }

  Random dice_{GetParam()};
};

TEST_P(Hostile, TheCardReportsAndStillResets) {
  connect_pair();
  for (int round = 0; round < 60; ++round) {
    create_something();
    run_a_qp();
  }
  for (int round = 0; round < 500; ++round) {
    send_any_command();
    card->write_bar(uar_bar, uar * page_bytes + dice_.below(6) * 8, 8, dice_.next());
  }
  EXPECT_GT(world.rules().violations(), 0U);

  card->power_on_reset();
  enable_pci();
  world.rules().clear();
  open();
  EXPECT_EQ(world.rules().violations(), 0U);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Hostile, testing::Range<u64>(0, 16));

}  // namespace
}  // namespace barehca::model::mthca
