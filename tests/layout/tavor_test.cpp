#include "drivers/mthca/layout/tavor.hpp"

#include "drivers/mthca/layout/contexts.hpp"
#include "lib/model/mthca/layout/tavor.hpp"
#include "tests/layout/compare.hpp"

namespace barehca::test {
namespace {

namespace ours = mthca::layout;
namespace card = model::mthca::tavor;

/// Both sides keep some of this mode's fields apart from the blocks that they lie in.
template <class... Fields>
std::array<FieldInfo, sizeof...(Fields)> loose(const Fields&... fields) {
  return {fields...};
}

TEST(TavorLayout, CardMemory) {
  EXPECT_TRUE(agree(fields_of<ours::tavor::QueryFw>(), {{loose(card::firmware_start)}},
                    {{"start", "firmware_start"}}));
  EXPECT_TRUE(agree(fields_of<ours::tavor::QueryDdr>(), {part<card::QueryDdr>()}));
  EXPECT_EQ(ours::tavor::ddr_bar, card::ddr_bar);
}

TEST(TavorLayout, Contexts) {
  EXPECT_TRUE(agree(loose(ours::mpt.mtt_address), {{loose(card::mtt_address)}}));
  EXPECT_TRUE(agree(loose(ours::eq_context.tavor_uar, ours::eq_context.tavor_pd),
                    {{loose(card::eq_uar, card::eq_pd)}}, {{"tavor_uar", "eq_uar"}, {"tavor_pd", "eq_pd"}}));
  EXPECT_TRUE(agree(loose(ours::qp_mailbox.tavor_schedule_queue),
                    {{loose(card::schedule_queue), model::mthca::QpTransition::context_at}},
                    {{"tavor_schedule_queue", "schedule_queue"}}));
  EXPECT_TRUE(agree(fields_of<ours::tavor::SrqContext>(), {part<card::Srqc>()},
                    {{"wqe_segments", "units"}, {"key", "lkey"}}));
}

TEST(TavorLayout, Rings) {
  EXPECT_TRUE(agree(fields_of<ours::tavor::VectorPointer>(),
                    {{loose(card::vector_key, card::vector_address)}},
                    {{"key", "vector_key"}, {"address", "vector_address"}}));
  EXPECT_TRUE(agree(loose(ours::error_cqe.tavor_doorbells), {{loose(card::doorbell_count)}},
                    {{"tavor_doorbells", "doorbell_count"}}));
}

TEST(TavorLayout, Doorbells) {
  EXPECT_TRUE(agree(fields_of<ours::tavor::SendDoorbell>(), {part<card::SendDoorbell>()},
                    {{"offset_64", "address_64"}}));
  EXPECT_TRUE(agree(fields_of<ours::tavor::ReceiveDoorbell>(), {part<card::ReceiveDoorbell>()},
                    {{"offset_64", "address_64"}, {"segments", "units"}, {"queue", "number"}}));
  const Twin command{"command", Match::same_low_bit};
  EXPECT_TRUE(agree(fields_of<ours::tavor::CommandDoorbell>(), {part<card::CqDoorbell>()},
                    {{"command", command}, {"queue", "cqn"}, {"argument", "parameter"}}));
  EXPECT_TRUE(agree(fields_of<ours::tavor::CommandDoorbell>(), {part<card::EqDoorbell>()},
                    {{"command", command}, {"queue", "eqn"}, {"argument", "parameter"}}));
  EXPECT_EQ(ours::tavor::CommandDoorbell::eq_uar_offset, card::eq_doorbell_offset);
}

}  // namespace
}  // namespace barehca::test
