// The vector form makes a datagram's completion by a shuffle, and the scalar form field by field.
#include <algorithm>
#include <random>

#include "tests/driver/rings/rings.hpp"

namespace barehca::common {
namespace {

auto fields_in(const Completion& c) {
  return std::tuple{c.id,        c.status,     c.operation,  c.flags,         c.qpn,      c.bytes,
                    c.immediate, c.source_qpn, c.source_lid, c.service_level, c.path_bits};
}

/// Polls datagrams with random senders, sizes and reserved bits. Some have immediate data.
auto poll_random_datagrams(Form form, u32 seed) {
  constexpr u32 count = Rings::slots - 1;
  const bool is_connectx = form.family == Family::connectx;
  std::mt19937 random{seed};
  Rings rings{form, Transport::ud};
  rings.qp.datagrams = true;
  for (u32 slot = 0; slot < count; ++slot) {
    EXPECT_TRUE(post(rings.qp.receive, std::vector{Receive{slot + 100, {0x1000, 8, Key{1}}}}));
    Rings::Cqe entry = rings.cqe_for(Rings::Outcome::received, slot, 0);
    std::generate(&entry[0x04], &entry[0x18], [&] { return static_cast<u8>(random()); });
    if (random() % 16 == 0) ++entry[is_connectx ? 0x1f : 0x1c];  // the next opcode has immediate data
    std::ranges::copy(entry, rings.cq_slot(slot).begin());
  }
  std::vector<decltype(fields_in({}))> found;
  std::array<Completion, Rings::slots> burst{};
  while (const std::size_t taken = rings.poll(std::span{burst}.first(1 + random() % burst.size()))) {
    for (const Completion& completion : std::span{burst}.first(taken)) found.push_back(fields_in(completion));
  }
  EXPECT_EQ(found.size(), count);
  return found;
}

using DatagramPoll = testing::TestWithParam<Form>;

TEST_P(DatagramPoll, GivesWhatTheScalarFormDoes) {
  for (u32 seed = 0; seed < 100; ++seed) {
    ASSERT_EQ(poll_random_datagrams(GetParam(), seed),
              poll_random_datagrams({GetParam().family, false}, seed))
        << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Forms, DatagramPoll, testing::ValuesIn(every_form()), name_of);

}  // namespace
}  // namespace barehca::common
