// The model's speed between two processes that both spin: barehca run --model PROFILE -- fabric-speed
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "tests/fabric/peers/crew.hpp"

namespace barehca::test {
namespace {

using Seconds = std::chrono::duration<double>;
using std::chrono::steady_clock;

constexpr u32 large = 64 * 1024, small = 8;
constexpr u32 flag_at = large, outbox_at = large + 64, memory_size = outbox_at + large;
constexpr Seconds duration{1};
constexpr u64 finished = ~u64{0};
constexpr u64 watch_memory = 1;  // a bit of the flag: how the peer is to wait for the next

class Side : public Member {
 public:
  Side(Crew& its_crew, u32 its_rank) : Member{its_crew, its_rank, memory_size} {}

  /// Writes `value` to the peer's flag, and returns without waiting for the completion.
  void signal(u64 value) {
    store(&memory[outbox_at], value);
    write(small, flag_at);
  }

  /// Unless it `polls`, it spins on memory alone once its own write has completed, as ib_write_lat does.
  u64 await_flag_after(u64 last, bool polls) {
    for (;;) {
      if (polls || in_flight_ != 0) reap();
      const u64 value = std::atomic_ref{*reinterpret_cast<u64*>(&memory[flag_at])}.load();
      if (value != last) return value;
    }
  }

  /// Messages a second, each posted alone and signalled.
  double stream(u32 size) {
    constexpr u32 window = 128, between_clock_reads = 64;
    const auto start = steady_clock::now();
    u64 sent = 0;
    for (; sent % between_clock_reads != 0 || steady_clock::now() - start < duration; ++sent) {
      while (in_flight_ == window) reap();
      write(size, 0);
    }
    drain();
    return static_cast<double>(sent) / Seconds{steady_clock::now() - start}.count();
  }

  void drain() {
    while (in_flight_ != 0) reap();
  }

 private:
  void write(u32 size, u32 to) {
    check(qps[1 - rank].post(Write{.from = region.slice(outbox_at, size), .to = memory_of(1 - rank).at(to)}));
    ++in_flight_;
  }

  void reap() {
    std::array<Completion, 32> completions;
    const std::size_t count = cq.poll(completions);
    for (std::size_t index = 0; index < count; ++index) check(completions[index]);
    in_flight_ -= count;
  }

  std::size_t in_flight_ = 0;
};

void time_round_trips(Side& side, u64& value, bool polls) {
  std::vector<double> trips;
  for (const auto start = steady_clock::now(); steady_clock::now() - start < duration;) {
    const auto sent = steady_clock::now();
    const u64 last = std::exchange(value, (value | watch_memory) + 1 + (polls ? 0 : watch_memory));
    side.signal(value);
    side.await_flag_after(last, polls);
    trips.push_back(Seconds{steady_clock::now() - sent}.count() * 1e6);
  }
  std::ranges::sort(trips);
  fmt::print("round trip, watching {}: median {:.1f} us, mean {:.1f} us\n", polls ? "the CQ" : "memory",
             trips[trips.size() / 2], duration.count() * 1e6 / static_cast<double>(trips.size()));
}

double milliseconds_until_active() {
  const Device device = Device::open("");
  const auto opened = steady_clock::now();
  device.port(1).wait_active(patience);
  return Seconds{steady_clock::now() - opened}.count() * 1e3;
}

void measure(Side& side) {
  fmt::print("64 KiB writes: {:.2f} GB/s\n", side.stream(large) * large / 1e9);
  fmt::print("8-byte writes: {:.0f} a second\n", side.stream(small));
  u64 value = 0;
  for (const bool polls : {true, false}) time_round_trips(side, value, polls);
  side.signal(finished);
}

void echo(Side& side) {
  for (u64 value = 0;;) {
    value = side.await_flag_after(value, (value & watch_memory) == 0);
    if (value == finished) return;
    side.signal(value);
  }
}

}  // namespace
}  // namespace barehca::test

int main() try {
  namespace test = barehca::test;
  fmt::print("from open to Active, on a new switch: {:.1f} ms\n", test::milliseconds_until_active());
  std::fflush(stdout);
  test::Crew crew{2};
  test::Crew::await(crew.start([&](barehca::u32 rank) {
    test::Side side{crew, rank};
    (rank == 0 ? test::measure : test::echo)(side);
    side.drain();
    crew.meet();
  }));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
