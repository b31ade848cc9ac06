// Long runs leave the process holding no more than it held once it was warm.
#include <malloc.h>
#include <unistd.h>

#include <deque>
#include <filesystem>
#include <fstream>
#include <map>

#include "tests/torture/wire/stream.hpp"

namespace barehca::torture {
namespace {

using Counts = std::map<std::string, u64>;

/// The allocator keeps some freed blocks at hand, and counts them as in use.
constexpr u64 heap_slack = 32 << 10;
constexpr u64 resident_slack = 4 << 20;

u64 heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

u64 resident_bytes() {
  u64 mapped_pages = 0;
  u64 resident_pages = 0;
  EXPECT_TRUE(std::ifstream{"/proc/self/statm"} >> mapped_pages >> resident_pages);
  return resident_pages * sysconf(_SC_PAGESIZE);
}

class Soak : public OnEveryCard {
 protected:
  /// This card's part of what all cards do together.
  static u64 share_of(u64 total) { return divide_up(total, list_models().size()); }

  /// Runs `work` once to warm up, and then `times` more.
  void expect_flat(u64 times, const std::function<void()>& work) {
    const auto step = [&] {
      work();
      // As a program would, or the events would pile up until their queue is full.
      while (bed.client.next_event() || bed.server.next_event()) continue;
    };
    step();
    const Counts counts = exact_counts();
    const u64 heap = heap_bytes();
    const u64 resident = resident_bytes();
    for (u64 done = 0; done < times; ++done) step();
    RecordProperty("heap_growth", static_cast<int>(heap_bytes() - heap));
    EXPECT_LE(heap_bytes(), heap + heap_slack);
    EXPECT_LE(resident_bytes(), resident + resident_slack);
    EXPECT_EQ(exact_counts(), counts);
  }

 private:
  [[nodiscard]] Counts exact_counts() const {
    Counts counts;
    counts["descriptors"] = std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
    counts["threads"] = std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
    for (const DeviceUsage& usage : {bed.client.usage(), bed.server.usage()}) {
      counts["pinned bytes"] += usage.pinned_bytes;
      counts["context bytes"] += usage.context_bytes;
      counts["translation entries"] += usage.translation_entries;
    }
    return counts;
  }
};

TEST_P(Soak, Messages) {
  constexpr u64 at_a_time = 10'000;
  std::deque<Stream> streams;
  for (const Traffic traffic : every_traffic) streams.emplace_back(bed, traffic);
  const u64 wanted = share_of(sized(1'000'000, 100'000'000));
  expect_flat(divide_up(wanted, at_a_time * streams.size()), [&] {
    for (Stream& stream : streams) stream.move(at_a_time);
  });
  u64 moved = 0;
  for (const Stream& stream : streams) moved += stream.moved();
  EXPECT_GE(moved, wanted);
  report(moved, "checked messages");
}

// Each makes, uses and destroys two domains, regions, CQs and QPs; some an SRQ, or an address and a group.
TEST_P(Soak, CreateAndDestroyCycles) {
  constexpr u64 cycles_at_a_time = 10 * every_traffic.size();
  u64 cycles = 0;
  const auto cycle = [&](Traffic traffic) {
    ++cycles;
    Stream stream{bed, traffic};
    stream.server.cq.arm();
    EXPECT_GE(stream.server.cq.descriptor(), 0);
    if (traffic == Traffic::datagrams) stream.server.qp.attach({0xff, 0x12, static_cast<u8>(random.next())});
    stream.move(2);
    stream.start(2);  // so that there are completions to purge
  };
  expect_flat(divide_up(share_of(sized(3'000, 100'000)), cycles_at_a_time), [&] {
    for (u64 done = 0; done < cycles_at_a_time; ++done) cycle(every_traffic[done % every_traffic.size()]);
  });
  report(cycles, "create-and-destroy cycles");
}

RUN_ON_EVERY_CARD(Soak);

}  // namespace
}  // namespace barehca::torture
