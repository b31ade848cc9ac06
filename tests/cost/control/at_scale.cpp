// Makes 1,000 and then 10,000 QPs or regions on a model of each profile that is named, and prints what one
// costs. Fails if its firmware commands or its memory differ by more than 20%. Times are only reported.
#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <barehca/device.hpp>
#include <cmath>
#include <ctime>
#include <deque>
#include <functional>
#include <span>

namespace barehca::cost {
namespace {

constexpr std::uint32_t few = 1000, many = 10'000;
constexpr double tolerance = 0.2;
constexpr int rounds = 3;
constexpr std::size_t page_size = 4096;

struct Cost {
  double commands = 0;
  double bytes = 0;  ///< Pinned and on the heap, which the model's own state is on too.
  double microseconds = 0;
};

struct Workshop {
  Workshop(const std::string& profile, std::uint32_t count)
      : pages(count),
        device{Device::open(fmt::format("model:{},stepped", profile),
                            {.profile = {.queue_pairs = 2 * many, .regions = 2 * many}})},
        pd{device.create_pd()},
        cq{device.create_cq()} {
    device.port(1).wait_active(std::chrono::minutes{1});
    pairs.reserve(count);
    regions.reserve(count);
  }

  void add_connected_qp() {
    QueuePair& pair = pairs.emplace_back(pd.create_rc({.cq = cq}));
    pair.connect(pair.endpoint());
  }

  void add_region() { regions.push_back(pd.register_memory(&pages[regions.size()], page_size)); }

  [[nodiscard]] Cost so_far() const {
    constexpr double microseconds_per_second = 1e6;
    const DeviceUsage usage = device.usage();
    const struct mallinfo2 heap = mallinfo2();
    return {static_cast<double>(usage.commands),
            static_cast<double>(usage.pinned_bytes + heap.uordblks + heap.hblkhd),
            static_cast<double>(std::clock()) * microseconds_per_second / CLOCKS_PER_SEC};
  }

  struct alignas(page_size) Page {
    std::array<char, page_size> bytes;
  };

  std::vector<Page> pages;
  Device device;
  ProtectionDomain pd;
  CompletionQueue cq;
  std::vector<QueuePair> pairs;
  std::vector<MemoryRegion> regions;
};

using Step = void (Workshop::*)();

/// Makes `many` in all, `count` to a device, and keeps them all. Both sizes then fault in as much new memory,
/// which under a hypervisor is the largest and least steady part of the time.
Cost cost_of_one(const std::string& profile, Step step, std::uint32_t count) {
  Cost total;
  std::deque<Workshop> workshops;
  malloc_trim(0);
  for (std::uint32_t made = 0; made < many; made += count) {
    Workshop& workshop = workshops.emplace_back(profile, count);
    const Cost before = workshop.so_far();
    for (std::uint32_t i = 0; i < count; ++i) std::invoke(step, workshop);
    const Cost after = workshop.so_far();
    total.commands += (after.commands - before.commands) / many;
    total.bytes += (after.bytes - before.bytes) / many;
    total.microseconds += (after.microseconds - before.microseconds) / many;
  }
  return total;
}

bool stays_flat(const std::string& profile, const char* object, Step step) {
  Cost small{.microseconds = HUGE_VAL};
  Cost large = small;
  for (int round = 0; round < rounds; ++round) {
    small = std::ranges::min(small, cost_of_one(profile, step, few), {}, &Cost::microseconds);
    large = std::ranges::min(large, cost_of_one(profile, step, many), {}, &Cost::microseconds);
  }
  fmt::print("| `{}` | {} | {:.2f} | {:.2f} | {:.0f} | {:.0f} | {:.1f} | {:.1f} |\n", profile, object,
             small.commands, large.commands, small.bytes, large.bytes, small.microseconds,
             large.microseconds);
  const auto is_near = [](double first, double second) { return std::abs(second / first - 1) <= tolerance; };
  if (is_near(small.commands, large.commands) && is_near(small.bytes, large.bytes)) return true;
  fmt::print(stderr, "{}: the cost of a {} depends on how many there are\n", profile, object);
  return false;
}

}  // namespace
}  // namespace barehca::cost

int main(int argc, char** argv) try {
  using namespace barehca::cost;
  if (argc < 2) throw std::invalid_argument{"name one or more profiles, such as sinai"};
  fmt::print(
      "| Model | Each | Commands, of 1,000 | of 10,000 | Bytes, of 1,000 | of 10,000 | µs, of 1,000 | of "
      "10,000 |\n");
  fmt::print("|---|---|--:|--:|--:|--:|--:|--:|\n");
  bool flat = true;
  for (const char* profile : std::span{argv + 1, argv + argc}) {
    flat &= stays_flat(profile, "connected QP", &Workshop::add_connected_qp);
    flat &= stays_flat(profile, "4 KiB region", &Workshop::add_region);
  }
  return flat ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
