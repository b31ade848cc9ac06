// A weakly ordered CPU may load an entry's contents before its owner bit, or after it has given the entry
// back, unless a barrier stands between. The test's card makes the worst of that.
#include <algorithm>

#include "tests/driver/rings/observer.hpp"
#include "tests/driver/rings/rings.hpp"

namespace barehca::common {
namespace {

using Outcome = Rings::Outcome;

constexpr u32 entries = 4;

struct Case {
  Outcome outcome;
  u32 most = entries;  ///< For each poll.
  bool shared = false;
  bool datagrams = false;
};

/// What a CPU may still see of the last lap's entry. It loads the last 8 bytes as one.
enum class Stale : u8 { request, length };

/// Requests numbered from 1, for which the card writes one entry each.
class Poll {
 public:
  Poll(Form form, Case chosen) : rings{form}, outcome_{chosen.outcome}, most_{chosen.most} {
    rings.qp.datagrams = chosen.datagrams;
    if (chosen.shared) rings.qp.srq = &rings.srq;
    for (u64 id = 1; id <= entries + 1; ++id) {
      const Slice slice{0x1000, 8, Key{1}};
      const std::vector receive{Receive{id, slice}};
      EXPECT_TRUE(chosen.shared ? post(rings.srq, receive) : post(rings.qp.receive, receive));
      EXPECT_TRUE(post(rings.qp.send, std::vector{Write{id, slice}}));
    }
    rings.memory.doorbell = {};
  }

  void write(u32 slot) {
    std::ranges::copy(rings.cqe_for(outcome_, slot, slot + 1), rings.cq_slot(slot).begin());
  }

  /// The owner bit is new, but the length is wrong, and perhaps it names the request that never completes.
  void write_in_part(u32 slot, Stale stale) {
    const u32 counter = stale == Stale::request ? entries : slot;
    std::ranges::copy(rings.cqe_for(outcome_, counter, 0), rings.cq_slot(slot).begin());
  }

  void poll() { taken += rings.poll(std::span{found}.subspan(taken, std::min(most_, entries - taken))); }

  /// How many entries the driver has read so far, even if poll() has not returned.
  [[nodiscard]] u32 decoded() const {
    u32 count = 0;
    while (count < entries && is_right(count)) ++count;
    return count;
  }

  Rings rings;
  std::array<Completion, entries> found{};
  std::size_t taken = 0;

 private:
  [[nodiscard]] bool is_right(u32 slot) const {
    const Completion& one = found[slot];
    const bool has_bytes = outcome_ == Outcome::read || outcome_ == Outcome::received;
    return one.id == slot + 1 && one.qpn == Rings::qpn && (!has_bytes || one.bytes == slot + 1) &&
           one.status == (outcome_ == Outcome::flushed ? Status::flushed : Status::success);
  }

  Outcome outcome_;
  std::size_t most_;
};

class PollOrder : public testing::TestWithParam<Form> {
 protected:
  static void for_each_case(const std::function<void(Case)>& check) {
    for (const u32 most : {1U, entries}) {
      SCOPED_TRACE(testing::Message{} << "polling " << most);
      for (const Outcome outcome : {Outcome::written, Outcome::read, Outcome::received, Outcome::flushed}) {
        SCOPED_TRACE(testing::Message{} << "outcome " << int{value_of(outcome)});
        check({outcome, most});
      }
      for (const bool shared : {true, false}) {
        SCOPED_TRACE(shared ? "on an SRQ" : "datagrams");
        check({.outcome = Outcome::received, .most = most, .shared = shared, .datagrams = !shared});
      }
    }
  }

  /// The entry in slot `late` seems to arrive just after the driver's nth barrier, or for 0 before it polls.
  /// Its contents stay stale until the next owner_before_contents. False if there were too few barriers.
  static bool arrive_late(Case chosen, Stale part, u32 late, u32 nth) {
    Poll run{GetParam(), chosen};
    for (u32 slot = 0; slot < late; ++slot) run.write(slot);
    bool stale = false;
    u32 barriers = 0;
    const auto arrive_if_due = [&] {
      if (barriers++ != nth) return;
      run.write_in_part(late, part);
      stale = true;
    };
    const BarrierObserver observer{[&](Order order) {
      if (order == Order::owner_before_contents && std::exchange(stale, false)) run.write(late);
      arrive_if_due();
    }};
    arrive_if_due();
    for (u32 polls = 0; polls <= entries; ++polls) run.poll();
    const bool arrived = barriers > nth;
    if (arrived) run.poll();  // it may have come at the last poll's last barrier
    EXPECT_EQ(run.decoded(), late + (arrived ? 1 : 0)) << "entry " << late << " came after barrier " << nth;
    return arrived;
  }
};

TEST_P(PollOrder, ContentsAreReadOnlyAfterTheOwnerBit) {
  for_each_case([](Case chosen) {
    for (const Stale part : {Stale::request, Stale::length}) {
      for (u32 late = 0; late < entries; ++late) {
        for (u32 nth = 0; arrive_late(chosen, part, late, nth);) ++nth;
      }
    }
  });
}

TEST_P(PollOrder, APurgeReadsContentsOnlyAfterTheOwnerBit) {
  Poll run{GetParam(), {Outcome::written}};
  run.write(0);
  store<u32>(run.rings.cq_slot(0).data(), 0);  // another QP's number
  const BarrierObserver observer{[&](Order order) {
    if (order == Order::owner_before_contents) run.write(0);
  }};
  run.rings.completions.purge(run.rings.cq, run.rings.qp);
  EXPECT_EQ(run.rings.cq.consumed, 1U);
}

/// What the driver has done, as seen at a barrier.
struct Progress {
  std::optional<Order> barrier;
  u32 decoded;
  u32 handed_back;
  u32 counted;
};

class Watch {
 public:
  explicit Watch(Poll& run) : run_{run} {}

  void note(std::optional<Order> barrier) {
    u32 handed_back = 0;
    while (handed_back < entries && run_.rings.cq_slot(handed_back).back() == 0x80) ++handed_back;
    steps.push_back({barrier, run_.decoded(), handed_back, counted()});
  }

  std::vector<Progress> steps;

 private:
  /// Tavor's doorbell adds its second word, plus one.
  u32 counted() {
    Rings::Memory& memory = run_.rings.memory;
    if (run_.rings.form.family != Family::tavor) return load_be<u32>(memory.cq_record.data());
    if (const auto rung = std::exchange(memory.doorbell, {}); load<u32>(rung.data()) != 0)
      rung_for_ += load_be<u32>(&rung[sizeof(u32)]) + 1;
    return rung_for_;
  }

  Poll& run_;
  u32 rung_for_ = 0;
};

/// Whatever was stored between two barriers needs what the first of them has ordered.
void check_step(Family family, const Progress& before, const Progress& after) {
  if (after.handed_back > before.handed_back) {
    EXPECT_EQ(before.barrier, Order::contents_before_handback);
    EXPECT_GE(before.decoded, after.handed_back);
  }
  if (after.counted == before.counted) return;
  constexpr std::array by_family{Order::handback_before_counter, Order::memory_before_register,
                                 Order::contents_before_handback};
  EXPECT_EQ(before.barrier, by_family[value_of(family)]);
  EXPECT_GE(family == Family::connectx ? before.decoded : before.handed_back, after.counted);
}

TEST_P(PollOrder, AnEntryIsReadThenHandedBackThenCounted) {
  for_each_case([](Case chosen) {
    Poll run{GetParam(), chosen};
    for (u32 slot = 0; slot < entries; ++slot) run.write(slot);
    Watch watch{run};
    const BarrierObserver observer{[&](Order order) { watch.note(order); }};
    watch.note({});
    for (u32 polls = 0; polls < entries; ++polls) run.poll();
    watch.note({});
    for (std::size_t step = 1; step < watch.steps.size(); ++step)
      check_step(GetParam().family, watch.steps[step - 1], watch.steps[step]);
    EXPECT_EQ(watch.steps.back().counted, entries);
  });
}

INSTANTIATE_TEST_SUITE_P(Forms, PollOrder, testing::ValuesIn(every_form()), name_of);

}  // namespace
}  // namespace barehca::common
