// Between two barriers, a weakly ordered CPU may show its stores to a card in any order. So whatever must
// be seen first has to be stored before a barrier, and the store that depends on it after that barrier.
#include <algorithm>

#include "tests/driver/rings/observer.hpp"
#include "tests/driver/rings/rings.hpp"

namespace barehca::common {
namespace {

/// Memory as it was before an action, at each of its barriers, and afterwards.
class History {
 public:
  History(const Rings& rings, const std::function<void()>& action) : now_{rings.memory}, states_{now_} {
    const BarrierObserver observer{[this](Order order) {
      barriers_.push_back(order);
      states_.push_back(now_);
    }};
    action();
    states_.push_back(now_);
  }

  [[nodiscard]] bool changed(ConstBytes part) const { return barriers_before_change(part).has_value(); }

  /// Both changed, and this barrier lies between the last change to `first` and the last to `then`.
  [[nodiscard]] testing::AssertionResult orders(ConstBytes first, Order barrier, ConstBytes then) const {
    const auto from = barriers_before_change(first);
    const auto to = barriers_before_change(then);
    if (!from || !to) return testing::AssertionFailure() << "one of the two was never written";
    for (std::size_t place = *from; place < *to; ++place) {
      if (barriers_[place] == barrier) return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "they were written after " << *from << " and " << *to << " of "
                                       << testing::PrintToString(barriers_);
  }

  /// What `part` held at the barrier before the last change to `then`.
  [[nodiscard]] const u8* before(ConstBytes then, ConstBytes part) const {
    return in_state(barriers_before_change(then).value(), part);
  }

 private:
  [[nodiscard]] const u8* in_state(std::size_t state, ConstBytes part) const {
    return reinterpret_cast<const u8*>(&states_[state]) + (part.data() - reinterpret_cast<const u8*>(&now_));
  }

  [[nodiscard]] std::optional<std::size_t> barriers_before_change(ConstBytes part) const {
    for (std::size_t state = states_.size() - 1; state > 0; --state) {
      if (std::memcmp(in_state(state, part), in_state(state - 1, part), part.size()) != 0) return state - 1;
    }
    return {};
  }

  const Rings::Memory& now_;
  std::vector<Rings::Memory> states_;
  std::vector<Order> barriers_;
};

constexpr u32 link_bytes = 8;
constexpr u32 block_bytes = 64;  // what ConnectX fetches ahead at once
constexpr u32 stamp = 0xffffffff;

const std::array<u8, Rings::stride / 2> payload = [] {
  std::array<u8, Rings::stride / 2> bytes{};
  bytes.fill('x');
  return bytes;
}();

constexpr Slice slice{0x1122334455667788, 8, Key{0x99}};
constexpr Remote remote{0x8877665544332211, Key{0x77}};
const std::vector<Slice> slices(Rings::most_slices, slice);

class PostOrder : public testing::TestWithParam<Form> {
 protected:
  static bool is(Family family) { return GetParam().family == family; }

  /// Alone and in a burst, at the ring's start and across its end. Both forms must write the same bytes.
  template <class Kind>
  void check_sends(const char* name, const Kind& request, Transport transport = Transport::rc) {
    for (const auto& [first, count] : {std::pair{0U, 1U}, {0U, 3U}, {Rings::slots - 2, 3U}}) {
      SCOPED_TRACE(testing::Message{} << count << " of " << name << " from slot " << first);
      Rings rings{GetParam(), transport};
      Rings scalar{{GetParam().family, false}, transport};
      for (Rings* each : {&rings, &scalar}) skip_sends(*each, first);
      const std::vector<Kind> requests(count, request);
      const History history{rings, [&] { EXPECT_TRUE(post(rings.qp.send, requests)); }};
      for (u32 counter = first; counter < first + count; ++counter) check_send(rings, history, counter);
      EXPECT_TRUE(post(scalar.qp.send, requests));
      EXPECT_EQ(rings.memory.queue_pair, scalar.memory.queue_pair);
    }
  }

  /// The card may take a WQE as soon as its gate is written: its own first words, or those of the one before.
  static void check_send(const Rings& rings, const History& history, u32 counter) {
    const SendRing& ring = rings.qp.send;
    const ConstBytes wqe{ring.wqe(counter), Rings::stride};
    const ConstBytes gate{ring.wqe(is(Family::connectx) ? counter : counter - 1), link_bytes};
    EXPECT_TRUE(history.orders(wqe.subspan(link_bytes), Order::body_before_link, gate));
    if (is(Family::mem_free)) {
      EXPECT_TRUE(history.orders(gate, Order::entries_before_record, rings.memory.send_record));
      EXPECT_TRUE(
          history.orders(rings.memory.send_record, Order::memory_before_register, rings.memory.doorbell));
    } else {
      EXPECT_TRUE(history.orders(gate, Order::memory_before_register, rings.memory.doorbell));
    }
    if (is(Family::connectx))
      check_blocks(history, wqe, gate, {ring.wqe(counter - ring.depth), Rings::stride});
  }

  /// A block loses its stamp only when it is whole, and the slot that comes within reach gets its stamps
  /// first.
  static void check_blocks(const History& history, ConstBytes wqe, ConstBytes gate, ConstBytes ahead) {
    for (u32 at = block_bytes; at < wqe.size(); at += block_bytes) {
      EXPECT_EQ(load<u32>(history.before(gate, ahead.subspan(at))), stamp);
      const ConstBytes first_word = wqe.subspan(at, sizeof stamp);
      const ConstBytes rest = wqe.subspan(at + sizeof stamp, block_bytes - sizeof stamp);
      if (!history.changed(rest)) continue;
      EXPECT_TRUE(history.orders(rest, Order::body_before_link, first_word)) << "in the block at " << at;
    }
  }

  template <class Kind>
  void check_receives(const Kind& request) {
    for (const u32 count : {1, 3}) {
      Rings rings{GetParam()};
      const std::vector<Kind> requests(count, request);
      const auto check = [&](auto& ring, ConstBytes wqes, ConstBytes record) {
        rings.memory.doorbell = {};
        const History history{rings, [&] { EXPECT_TRUE(post(ring, requests)); }};
        EXPECT_TRUE(is(Family::tavor)
                        ? history.orders(wqes, Order::memory_before_register, rings.memory.doorbell)
                        : history.orders(wqes, Order::entries_before_record, record));
      };
      check(rings.qp.receive, rings.memory.queue_pair, rings.memory.receive_record);
      check(rings.srq, rings.memory.shared, rings.memory.shared_record);
    }
  }

  const detail::AddressVector vector_{{1, 2, 3, 4}};
  const Destination destination_{&vector_, Qpn{0x505}, 0x11111111};

 private:
  /// They are posted and finished. Each is unlike those that follow it, so that every store of those shows.
  void skip_sends(Rings& rings, u32 count) const {
    const std::vector<Slice> others(Rings::most_slices - 1, Slice{1, 1, Key{1}});
    const Request request{
        .local = others.data(), .local_count = Rings::most_slices - 1, .destination = destination_};
    for (u32 counter = 0; counter < count; ++counter) {
      EXPECT_TRUE(post(rings.qp.send, std::vector{request}));
      EXPECT_TRUE(rings.qp.send.finish_through(counter));
    }
    rings.memory.doorbell = {};
  }
};

TEST_P(PostOrder, OfPlainRequests) {
  check_sends("send", Send{1, slice});
  check_sends("write", Write{1, slice, remote});
  check_sends("read", Read{1, slice, remote});
  check_sends("datagram", Datagram{1, slice, destination_}, Transport::ud);
}

TEST_P(PostOrder, OfRarerRequests) {
  check_sends("fenced write", Write{1, slice, remote, Flags::fence});
  check_sends("send with immediate", Send{1, slice, Flags::with_immediate, 7});
  check_sends("compare and swap", CompareSwap{1, slice, remote, 2, 3});
  check_sends("fetch and add", FetchAdd{1, slice, remote, 2});
}

TEST_P(PostOrder, OfInlineData) {
  for (const u32 length : {8U, u32{payload.size()}}) {
    const Slice bytes = inline_bytes(payload.data(), length);
    check_sends("inline send", Send{1, bytes, Flags::inline_data});
    check_sends("inline write", Write{1, bytes, remote, Flags::inline_data});
    check_sends("inline datagram", Datagram{1, bytes, destination_, Flags::inline_data}, Transport::ud);
  }
  const std::vector<Slice> pieces(4, inline_bytes(payload.data(), payload.size() / 4));
  check_sends("inline pieces",
              Request{.flags = Flags::inline_data, .local = pieces.data(), .local_count = 4});
}

TEST_P(PostOrder, OfGatherLists) {
  Request request{.local = slices.data(), .local_count = Rings::most_slices, .destination = destination_};
  check_sends("gathered datagram", request, Transport::ud);
  for (const Operation operation : {Operation::send, Operation::write, Operation::read}) {
    request.operation = operation;
    check_sends("gather list", request);
  }
}

TEST_P(PostOrder, OfManagementPackets) {
  constexpr u32 headers_bytes = 28;
  for (const u32 length : {headers_bytes, headers_bytes + grh_bytes}) {
    Rings rings{GetParam(), Transport::ud};
    // What an earlier request left, so that a store of zeros shows.
    for (u32 at = block_bytes; at < Rings::stride; at += block_bytes)
      store<u32>(rings.qp.send.wqe(0) + at + sizeof stamp, ~0U);
    const provider::RawPacket packet{1, inline_bytes(payload.data(), length), slice, Lid{2}, 0};
    check_send(rings, History{rings, [&] { rings.put_packet(packet); }}, 0);
  }
}

TEST_P(PostOrder, OfReceives) {
  check_receives(Receive{1, slice});
  check_receives(ScatterReceive{1, slices.data(), 3});
}

TEST(TavorPostOrder, AWqeEndsTheChainBeforeItJoinsIt) {
  for (const u32 count : {1, 3}) {
    Rings rings{{Family::tavor, false}};
    const SendRing& ring = rings.qp.send;
    for (u32 slot = 0; slot < count; ++slot) store<u64>(ring.wqe(slot), ~u64{0});  // a link from the last lap
    const History history{rings, [&] {
                            EXPECT_TRUE(post(rings.qp.send, std::vector(count, Send{1, slice})));
                          }};
    for (u32 slot = 0; slot < count; ++slot)
      EXPECT_EQ(load<u64>(history.before({ring.wqe(slot - 1), link_bytes}, {ring.wqe(slot), link_bytes})),
                0U);
  }
}

TEST(TavorPostOrder, AReceiveIsWholeBeforeItsLink) {
  constexpr u32 control_bytes = 16;
  const auto check = [](auto& ring, const Rings& rings, const u8* before, const auto& requests) {
    const History history{rings, [&] { EXPECT_TRUE(post(ring, requests)); }};
    EXPECT_TRUE(history.orders({ring.wqe(0) + control_bytes, Rings::stride - control_bytes},
                               Order::body_before_link, {before, link_bytes}));
  };
  for (const u32 count : {1, 3}) {
    Rings plain{{Family::tavor, false}};
    Rings scattered{{Family::tavor, false}};
    const std::vector receives(count, Receive{1, slice});
    check(plain.qp.receive, plain, plain.qp.receive.wqe(Rings::slots - 1), receives);
    check(plain.srq, plain, plain.srq.wqe(plain.srq.last_posted), receives);
    check(scattered.qp.receive, scattered, scattered.qp.receive.wqe(Rings::slots - 1),
          std::vector(count, ScatterReceive{1, slices.data(), 3}));
  }
}

INSTANTIATE_TEST_SUITE_P(Forms, PostOrder, testing::ValuesIn(every_form()), name_of);

}  // namespace
}  // namespace barehca::common
