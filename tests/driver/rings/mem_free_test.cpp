// The mem-free rings with no card: the test plays its part with literal bytes.
#include <gtest/gtest.h>

#include "drivers/common/rings/instruction_set.hpp"
#include "drivers/mthca/paths.hpp"
#include "tests/driver/rings/observer.hpp"

namespace barehca::mthca {
namespace {

using Words = std::vector<u32>;

constexpr u32 depth = 256;
constexpr u32 stride = 64;
constexpr u32 cq_entries = 16;

Words words_at(const u8* bytes, u32 count) {
  Words words;
  for (u32 i = 0; i < count; ++i) words.push_back(load_be<u32>(bytes + i * sizeof(u32)));
  return words;
}

/// A receive ring at offset 0, then a send ring.
struct Queues {
  Queues(u32 qpn, bool vector, u32 stride_shift = 6, u32 send_offset = depth * stride)
      : memory(send_offset + (depth << stride_shift)) {
    rings.qpn = Qpn{qpn};
    rings.receive.place({depth, 6}, send_offset > 0 ? depth : 0, memory.data(), ids.data());
    rings.receive.record = records.data();
    rings.send.place({depth, stride_shift, send_offset}, depth, memory.data(), &ids[depth]);
    rings.send.record = &records[8];
    rings.send.path = memfree::send_path(Transport::rc, vector);
    rings.send.doorbell = common::Doorbell{doorbell.data()};
    rings.send.doorbell_qpn = qpn << 8;
    rings.send.gather = 2;
    rings.send.message_bytes = 0x7fffffff;
    memfree::format(rings.send);
    rings.receive.path = common::receive_path(vector);
    rings.receive.scatter = 3;
    memfree::format(rings.receive);
  }

  template <class Kind>
  Posted post(const std::vector<Kind>& burst) {
    if constexpr (detail::SendKind<Kind>) {
      return detail::post_burst<detail::SendQueue>(&rings.send, burst.data(), burst.size());
    } else {
      return detail::post_burst<detail::ReceiveQueue>(&rings.receive, burst.data(), burst.size());
    }
  }

  /// Writes whose ids are their slots.
  void post_writes(u32 count) {
    std::vector<Write> burst(count);
    for (u64 id = 0; id < count; ++id) burst[id] = {id, {0x1000, 8, Key{1}}};
    ASSERT_TRUE(post(burst));
  }

  common::QpRings rings;
  std::vector<u8> memory;
  std::array<u64, 2 * depth> ids{};
  alignas(8) std::array<u8, 16> records{};
  alignas(8) std::array<u8, 8> doorbell{};
};

class Rings : public testing::TestWithParam<bool> {
 protected:
  Rings() {
    for (u32 i = 0; i < cq_entries; ++i) entries_[i * 32 + 31] = 0x80;
    cq_.poll = path_.poll;
    cq_.entries = entries_.data();
    cq_.record = record_.data();
    cq_.mask = cq_entries - 1;
    cq_.qps = directory_.data();
    cq_.qp_mask = 0xffff;
  }

  static bool vector() { return GetParam() && common::Vector::available(); }
  void add(Queues& qp) { directory_[value_of(qp.rings.qpn) & cq_.qp_mask] = &qp.rings; }

  void complete(const Words& words) {
    u8* const entry = &entries_[produced_++ % cq_entries * 32];
    for (u32 i = 0; i < words.size(); ++i) store_be<u32>(entry + i * sizeof(u32), words[i]);
  }

  void complete_write(const Queues& qp, u32 slot) {
    complete({value_of(qp.rings.qpn), 0, 0, 0, 0, 0xdead, depth * stride + slot * stride + 3, 0x08800000});
  }

  std::vector<Completion> poll(std::size_t most = 64) {
    std::vector<Completion> out(most);
    out.resize(cq_.poll(&cq_, out.data(), most));
    return out;
  }

  alignas(32) std::array<u8, cq_entries * 32> entries_{};
  alignas(8) std::array<u8, 8> record_{};
  std::vector<common::QpRings*> directory_ = std::vector<common::QpRings*>(1 << 16);
  common::CompletionPath path_ = memfree::completion_path(vector());
  common::CompletionRing cq_;
  u32 produced_ = 0;
};

TEST_P(Rings, AWriteLeavesTheBytesThatLibmthcaDoes) {
  Queues qp{0xc8040c, vector()};
  Write write{7, {0x1122334455667788, 33, Key{0xc2043a00}}, {0x7f1122330040, Key{0x1234abcd}}};
  std::memset(reinterpret_cast<u8*>(&write.to.key) + sizeof(Key), 0xee, 4);  // the padding
  ASSERT_TRUE(qp.post(std::vector{write, write}));
  EXPECT_EQ(words_at(qp.rings.send.wqe(depth - 1), 2), (Words{0x4008, 0x83}));
  EXPECT_EQ(words_at(qp.rings.send.wqe(0), 12), (Words{0x4048, 0x83, 0x09, 0, 0x7f11, 0x22330040, 0x1234abcd,
                                                       0, 33, 0xc2043a00, 0x11223344, 0x55667788}));
  EXPECT_EQ(words_at(&qp.records[8], 1), Words{2});
  EXPECT_EQ(words_at(qp.doorbell.data(), 2), (Words{0x02000008, 0xc8040c03}));
}

TEST_P(Rings, ABurstOf256RingsTwiceAndOneOf255Once) {
  for (const auto& [count, doorbells] : {std::pair{255U, 1}, {256, 2}}) {
    Queues qp{0x404, vector()};
    int rung = 0;
    const BarrierObserver observer{
        [&](Order order) { rung += order == Order::memory_before_register ? 1 : 0; }};
    qp.post_writes(count);
    EXPECT_EQ(rung, doorbells);
  }
}

TEST_P(Rings, DecodesTheErrorCqesOfRealSinais) {
  Queues first{0xc8040c, vector(), 8, 0};
  Queues second{0x0014bc, vector(), 8, 0};
  for (Queues* qp : {&first, &second}) {
    add(*qp);
    qp->post_writes(200);
  }
  complete({0x00c8040c, 0, 0, 0, 0x026800cc, 0, 0x00001303, 0xff100000});
  complete({0x000014bc, 0, 0, 0, 0x026f3410, 0, 0x00009005, 0xff100000});
  const std::vector<Completion> done = poll();
  ASSERT_EQ(done.size(), 2U);
  const auto summary = [](const Completion& c) {
    return std::tuple{c.id, c.qpn, c.status, c.operation, int{c.vendor_syndrome}};
  };
  EXPECT_EQ(summary(done[0]),
            std::tuple(u64{0x13}, Qpn{0xc8040c}, Status::local_operation_error, Operation::send, 0x68));
  EXPECT_EQ(summary(done[1]),
            std::tuple(u64{0x90}, Qpn{0x0014bc}, Status::local_operation_error, Operation::send, 0x6f));
}

TEST_P(Rings, OldFirmwaresBaseMinusOneIsTheLastReceive) {
  Queues qp{0x404, vector()};
  add(qp);
  std::vector<Receive> burst(depth);
  for (u64 id = 0; id < depth; ++id) burst[id] = {id, {0x1000, 8, Key{1}}};
  ASSERT_TRUE(qp.post(burst));
  complete({0x404, 0, 0, 0, 0x05000000, 0, 0xffffffff, 0xfe100000});
  const Completion done = poll().at(0);
  EXPECT_EQ(done.id, depth - 1);
  EXPECT_EQ(done.status, Status::flushed);
}

TEST_P(Rings, NonsenseFromTheCardIsAnErrorAndFreesNothing) {
  Queues qp{0x404, vector()};
  add(qp);
  qp.post_writes(2);
  complete({0x000405, 0, 0, 0, 0, 0, 0x4000, 0x08800000});      // no such QP
  complete({0x010404, 0, 0, 0, 0, 0, 0x4000, 0x08800000});      // a stale number
  complete({0x000404, 0, 0, 0, 0, 0, 0xfffffff0, 0x08800000});  // a WQE that was not posted
  const std::vector<Completion> done = poll();
  ASSERT_EQ(done.size(), 3U);
  for (const Completion& one : done) EXPECT_EQ(one.status, Status::card_error);
  EXPECT_EQ(qp.rings.send.finished(), 0U);
}

TEST_P(Rings, APurgeDropsOnlyOneQpsEntriesAsTheCounterWraps) {
  for (const u32 start : {0x7ffffffbU, 0xfffffffbU}) {
    Queues kept{0x404, vector()};
    Queues dropped{0x405, vector()};
    add(kept);
    kept.post_writes(6);
    cq_.consumed = produced_ = start;
    for (u32 slot = 0; slot < 6; ++slot) {
      complete_write(dropped, slot);
      complete_write(kept, slot);
    }
    path_.purge(cq_, dropped.rings);
    EXPECT_EQ(load_be<u32>(record_.data()), start + 6);
    std::vector<u64> ids;
    for (const Completion& done : poll()) ids.push_back(done.ok() ? done.id : ~u64{0});
    EXPECT_EQ(ids, (std::vector<u64>{0, 1, 2, 3, 4, 5}));
    EXPECT_EQ(path_.waiting(cq_), 0U);
  }
}

INSTANTIATE_TEST_SUITE_P(Forms, Rings, testing::Bool(),
                         [](const auto& form) { return form.param ? "vector" : "scalar"; });

}  // namespace
}  // namespace barehca::mthca
