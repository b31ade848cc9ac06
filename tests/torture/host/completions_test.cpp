// Nonsense in the card's completions.
#include <algorithm>
#include <random>

#include "drivers/mlx4/layout/rings.hpp"
#include "drivers/mthca/layout/rings.hpp"
#include "lib/verbs/objects.hpp"
#include "tests/torture/host/bench.hpp"

namespace barehca::torture {
namespace {

constexpr u32 depth = 16;
constexpr u64 first_id = 1000;
constexpr u32 cqe_bytes = 32;

/// Each end's requests complete at once, on the CQ that both share.
struct Loop {
  explicit Loop(Device& device, bool shared)
      : pd{device.create_pd()},
        cq{device.create_cq({.depth = 4 * depth})},
        srq{pd.create_srq({.depth = depth})},
        qp{pd.create_rc({.cq = cq,
                         .srq = shared ? &srq : nullptr,
                         .allow = Access::remote_write,
                         .sizes = {.send_depth = depth, .receive_depth = depth}})} {
    qp.connect(qp.endpoint());
  }

  ProtectionDomain pd;
  CompletionQueue cq;
  SharedReceiveQueue srq;
  QueuePair qp;
};

class Completions : public Bench {
 protected:
  [[nodiscard]] static bool is_connectx() { return GetParam().starts_with("cx"); }

  /// One of the entries that wait in a CQ which has not yet wrapped.
  static u8* entry(const CompletionQueue& cq, u64 position) {
    const u64 spacing = GetParam() == "cx3" ? 2 * cqe_bytes : cqe_bytes;
    return const_cast<u8*>(detail::object_of(cq).cq->next_entry().data()) + position * spacing;
  }

  static void name_qp(u8* cqe, Qpn qpn) {
    if (is_connectx()) return mlx4::layout::cqe.qpn.write(cqe, qpn);
    mthca::layout::cqe.qpn.write(cqe, qpn);
  }

  /// The send rings here have the smallest stride.
  static void name_later_wqe(u8* cqe, u32 slots) {
    const FieldInfo field =
        is_connectx() ? FieldInfo{mlx4::layout::cqe.wqe_counter} : FieldInfo{mthca::layout::cqe.wqe_offset};
    field.write_bits(
        cqe, field.read_bits(cqe) + slots * (is_connectx() ? 1 : mthca::layout::Control::smallest_stride));
  }

  /// Each write in turn has its entry spoilt, and is polled alone and in a burst.
  void expect_only_that_entry_to_fail(const std::function<void(u8* cqe, Qpn qpn)>& spoil) {
    constexpr u32 writes = 4;
    for (const u64 room : {u64{1}, u64{depth}}) {
      for (u32 spoilt = 0; spoilt < writes; ++spoilt) {
        SCOPED_TRACE(fmt::format("entry {}, polling for {}", spoilt, room));
        Loop loop{device_, false};
        for (u32 i = 0; i < writes; ++i) check(loop.qp.post(Write{.id = first_id + i}));
        advance(10ms);
        spoil(entry(loop.cq, spoilt), loop.qp.number());

        const std::vector<Completion> found = poll_all(loop.cq, room);
        ASSERT_EQ(found.size(), writes);
        for (u32 i = 0; i < writes; ++i) {
          EXPECT_EQ(found[i].status, i == spoilt ? Status::card_error : Status::success) << i;
          EXPECT_TRUE(i == spoilt || found[i].id == first_id + i) << i;
        }
        EXPECT_EQ(loop.qp.counters().sends_finished, spoilt == writes - 1 ? writes - 1 : writes);
      }
    }
  }

  static std::vector<Completion> poll_all(CompletionQueue& cq, u64 room) {
    std::vector<Completion> all;
    std::vector<Completion> some(room);  // on the heap, where a sanitizer sees a store past its end
    while (const std::size_t count = cq.poll(some)) all.insert(all.end(), some.data(), some.data() + count);
    return all;
  }

  /// Leaves the bit that says whose the entry is, without which there would be no entry to read.
  void scramble(u8* cqe) {
    constexpr u8 owner_bit = 0x80;
    const u8 owner = cqe[cqe_bytes - 1] & owner_bit;
    for (u64 left = random_() % 8; left > 0; --left) cqe[random_() % cqe_bytes] = static_cast<u8>(random_());
    cqe[cqe_bytes - 1] = static_cast<u8>((cqe[cqe_bytes - 1] & ~owner_bit) | owner);
  }

  Device device_ = open_active();
  std::mt19937_64 random_{seed()};
};

TEST_P(Completions, AQueuePairThatDoesNotExistIsACardError) {
  expect_only_that_entry_to_fail([](u8* cqe, Qpn qpn) { name_qp(cqe, Qpn{value_of(qpn) + 1}); });
  expect_only_that_entry_to_fail([](u8* cqe, Qpn qpn) { name_qp(cqe, Qpn{value_of(qpn) ^ 0x400000}); });
}

TEST_P(Completions, ARequestThatWasNeverPostedIsACardError) {
  expect_only_that_entry_to_fail([](u8* cqe, Qpn /*qpn*/) { name_later_wqe(cqe, depth / 2); });
}

TEST_P(Completions, RandomBytesNeverFinishMoreThanWasPostedNorBreakAFreeList) {
  const u64 rounds = sized(100, 5000);
  for (u64 round = 0; round < rounds && !HasFailure(); ++round) {
    SCOPED_TRACE(fmt::format("round {}", round));
    const bool shared = round % 2 == 0;
    Loop loop{device_, shared};
    for (u64 id = first_id; id < first_id + depth / 2; ++id) {
      check(shared ? loop.srq.post(Receive{.id = id}) : loop.qp.post(Receive{.id = id}));
      check(loop.qp.post(Send{.id = id}));
    }
    advance(10ms);
    ASSERT_EQ(detail::object_of(loop.cq).cq->waiting(), depth);
    for (u32 i = 0; i < depth; ++i) scramble(entry(loop.cq, i));

    if (random_() % 4 != 0) {  // otherwise the purge meets them
      for (const Completion& found : poll_all(loop.cq, 1 + random_() % depth)) {
        EXPECT_TRUE(!found.ok() || (found.qpn == loop.qp.number() && found.id - first_id < depth / 2));
      }
    }
    const QpCounters counters = loop.qp.counters();
    EXPECT_LE(counters.sends_finished, counters.sends_posted);
    EXPECT_LE(counters.receives_finished, depth / 2);
    loop.qp = {};
    for (u32 tries = 0; tries < 4 * depth; ++tries) std::ignore = loop.srq.post(Receive{});
    EXPECT_EQ(detail::object_of(loop.srq).srq->outstanding(), loop.srq.sizes().depth);
  }
  fmt::print("counted: {}: {} scrambled completions\n", GetParam(), rounds * depth);
}

INSTANTIATE_TEST_SUITE_P(Host, Completions, families, family_name);

}  // namespace
}  // namespace barehca::torture
