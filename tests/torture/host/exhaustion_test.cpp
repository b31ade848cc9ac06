// Each thing that can run out does. Locked memory needs a real kernel, and is in the lab's suite.
#include "lib/model/embedded/iommu.hpp"
#include "tests/torture/host/bench.hpp"

namespace barehca::torture {
namespace {

class Exhaustion : public Bench {
 protected:
  void start() {
    device_ = open();
    pd_ = device_.create_pd();
  }

  /// Makes objects until that is refused, and returns how many there was room for.
  template <class Make>
  u64 use_up(const Make& make, std::initializer_list<std::string_view> words) {
    std::vector<decltype(make())> made;
    std::optional<std::string> refusal;
    while (!refusal) refusal = error_of([&] { made.push_back(make()); });
    for (const std::string_view word : words) EXPECT_TRUE(mentions(*refusal, word)) << *refusal;

    // Quick means that it neither asks the card nor waits.
    const DeviceUsage before = device_.usage();
    const Instant start = now();
    EXPECT_EQ(error_of([&] { make(); }), refusal);
    EXPECT_EQ(device_.usage().commands, before.commands);
    EXPECT_EQ(device_.usage().pinned_bytes, before.pinned_bytes);
    EXPECT_EQ(now(), start);

    auto& one = made.at(seed() % made.size());
    one = {};
    EXPECT_EQ(error_of([&] { one = make(); }), std::nullopt);
    EXPECT_EQ(error_of([&] { make(); }), refusal);
    return made.size();
  }

  [[nodiscard]] const Limits& limits() const { return device_.info().limits; }

  std::vector<u8> memory_ = std::vector<u8>(1 << 20);
  Device device_;
  ProtectionDomain pd_;
};

TEST_P(Exhaustion, QueuePairs) {
  start();
  const CompletionQueue cq = device_.create_cq();
  const auto make = [&] { return pd_.create_qp(Transport::rc, {.cq = cq, .sizes = {1, 1}}); };
  EXPECT_EQ(use_up(make, {std::to_string(limits().queue_pairs), "raise Profile::queue_pairs"}),
            limits().queue_pairs);
}

TEST_P(Exhaustion, CompletionQueues) {
  start();
  const auto make = [&] { return device_.create_cq({.depth = 1}); };
  EXPECT_EQ(use_up(make, {std::to_string(limits().completion_queues), "raise Profile::completion_queues"}),
            limits().completion_queues);
}

TEST_P(Exhaustion, SharedReceiveQueues) {
  start();
  const auto make = [&] { return pd_.create_srq({.depth = 1}); };
  EXPECT_EQ(
      use_up(make, {std::to_string(limits().shared_receive_queues), "raise Profile::shared_receive_queues"}),
      limits().shared_receive_queues);
}

TEST_P(Exhaustion, ProtectionDomains) {
  start();
  EXPECT_EQ(use_up([&] { return device_.create_pd(); },
                   {std::to_string(limits().protection_domains), "destroy some"}),
            limits().protection_domains - 1);
}

TEST_P(Exhaustion, Keys) {
  options.profile.translation_entries = 1 << 16;
  start();
  const auto make = [&] { return pd_.register_memory(memory_.data(), 1); };
  EXPECT_EQ(use_up(make, {std::to_string(limits().regions), "raise Profile::regions"}), limits().regions);
}

TEST_P(Exhaustion, TranslationEntries) {
  options.profile.regions = 1000;
  start();
  const auto make = [&] { return pd_.register_memory(memory_.data(), memory_.size() / 2); };
  EXPECT_GT(use_up(make, {"translation entries", "raise Profile::translation_entries"}), 1U);
}

// The quick form lowers the limit, as dma_entry_limit can.
TEST_P(Exhaustion, IommuMappings) {
  const u64 limit = sized(u64{200}, u64{model::embedded::Iommu::mapping_limit});
  if (!full()) hooks.mapping_error = [&] { return hooks.mappings.size() == limit ? ENOSPC : 0; };
  options.profile.regions = static_cast<u32>(limit);
  options.profile.translation_entries = static_cast<u32>(limit * 8);
  start();
  const auto make = [&] { return pd_.register_memory(memory_.data(), 1); };
  EXPECT_GT(use_up(make, {"limit on mappings", "dma_entry_limit"}), limit / 2);
  hooks.mapping_error = {};
}

INSTANTIATE_TEST_SUITE_P(Host, Exhaustion, families, family_name);

}  // namespace
}  // namespace barehca::torture
