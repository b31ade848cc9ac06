// No input from a driver may crash the model. The sanitizer builds give this test its teeth.
#include "tests/model/mlx4/fixture.hpp"

namespace barehca::model::mlx4 {
namespace {

class Hostile : public Behaviour, public testing::WithParamInterface<u64> {
 protected:
  void TearDown() override {}

  void spoil(Bytes bytes) {
    for (u64 flips = dice_.below(4); flips > 0; --flips) {
      bytes[dice_.below(bytes.size())] ^= 1U << dice_.below(8);
    }
  }

  template <class Object>
  Object spoiled(Object object) {
    spoil(object.context.bytes);
    return object;
  }

  void create_something() {
    Image<Mpt> entry = plan_region();
    spoil(entry.bytes);
    create(entry);
    create(spoiled(plan_cq(2)), dice_.below(2));
    create(spoiled(plan_eq(2)));
    create(spoiled(plan_srq()));
  }

  void post_something(TestQp& qp) {
    constexpr std::array opcodes{WqeOpcode::send, WqeOpcode::write_immediate, WqeOpcode::read,
                                 WqeOpcode::fetch_add};
    Wqe wqe{opcodes[dice_.below(opcodes.size())]};
    if (qp.context.get(qpc.service) == QpcService::ud) wqe.add(datagram_to(qp.number));
    spoil({stage(qp, wqe.add(remote(buffer())).add(buffer()).add(buffer(8))), send_stride});
    if (dice_.chance(0.3)) {
      write_blueflame(mark_for_blueflame(qp));
    } else {
      ring(qp);
    }
  }

  void run_a_qp() {
    constexpr std::array services{QpcService::rc, QpcService::uc, QpcService::ud};
    TestQp qp = plan_qp(services[dice_.below(services.size())]);
    qp.context.set(qpc.remote_qpn, qp.number);
    qp_path.remote_lid.write(&qp.context.bytes[Qpc::primary_path_at], 1);
    for (const Opcode step :
         {Opcode::rst2init_qp, Opcode::init2rtr_qp, Opcode::rtr2rts_qp, Opcode::rts2rts_qp}) {
      modify(spoiled(qp), step, dice_.next());
    }
    for (int count = 0; count < 4; ++count) {
      auto entry = buffer(128);
      spoil(entry.bytes);
      post_receive(qp, entry);
      post_something(qp);
      settle();
      while (poll(cq)) continue;
    }
  }

  void send_any_command() {
    constexpr u64 lowest_bring_up_opcode = 0xff6;
    const u64 opcode =
        dice_.chance(0.9) ? 0x009 + dice_.below(0x52) : lowest_bring_up_opcode + dice_.below(10);
    const std::array modifiers{
        client.number, cq.number, eq.number, 1U, 0x100U, static_cast<u32>(dice_.next())};
    spoil({host.at(inbox), Qpc::size});
    command(static_cast<Opcode>(opcode), {.input = dice_.chance(0.8) ? inbox : dice_.next(),
                                          .modifier = modifiers[dice_.below(modifiers.size())],
                                          .opcode_modifier = static_cast<u32>(dice_.below(12) / 5)});
  }

  void write_any_doorbell() {
    const std::array pages{uar, uar_pages + uar, eq.number / eqs_per_page};
    const u64 page = pages[dice_.below(pages.size())];
    const u32 width = dice_.chance(0.5) ? 4 : 8;
    const u64 offset = (page < eq_doorbell_pages ? eq_doorbells_offset : 0) + dice_.below(16) * width;
    card->write_bar(uar_bar, page * page_bytes + offset, width, dice_.next());
  }

  Random dice_{GetParam()};
};

TEST_P(Hostile, TheCardReportsAndStillResets) {
  connect_pair();
  for (int round = 0; round < 40; ++round) {
    create_something();
    run_a_qp();
  }
  for (int round = 0; round < 500; ++round) {
    send_any_command();
    write_any_doorbell();
  }
  EXPECT_GT(world.rules().violations(), 0U);

  card->power_on_reset();
  enable_pci();
  toggle = false;
  world.rules().clear();
  open();
  EXPECT_EQ(world.rules().violations(), 0U);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Hostile, testing::Range<u64>(0, 16));

}  // namespace
}  // namespace barehca::model::mlx4
