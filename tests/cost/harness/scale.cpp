#include "tests/cost/harness/scale.hpp"

#include <fmt/core.h>

#include "tests/cost/harness/far_side.hpp"
#include "tests/cost/harness/tracer.hpp"

namespace barehca::cost {
namespace {

constexpr u32 burst = 16;

/// Single-stepping is slow, so a large ring's wrap is left out. That only widens the gap to a small ring.
constexpr u32 traced_bursts = 32;

/// Queue pairs on one CQ, each connected to itself.
class Writers {
 public:
  Writers(Device& device, u32 queue_pairs, u32 send_depth, u32 cq_depth)
      : device_{device},
        pd_{device.create_pd()},
        region_{pd_.register_memory(words_, Access::local_write | Access::remote_write)},
        cq_{device.create_cq({.depth = cq_depth})} {
    for (u32 index = 0; index < queue_pairs; ++index) {
      QueuePair& qp = qps_.emplace_back(
          pd_.create_rc({.cq = cq_, .allow = Access::remote_write, .sizes = {send_depth, 1}}));
      qp.connect(qp.endpoint());
    }
    for (u32 index = 0; index < burst; ++index)
      writes_[index] = {index, region_.slice(0, sizeof(u64)), region_.remote(sizeof(u64))};
  }

  /// Has the card execute it too. Returns the instructions that posting took.
  u64 post_burst(u32 qp) {
    const u64 steps = count_steps([&] { require(!!qps_[qp].post(writes_), "a burst to be taken"); });
    run_card(device_);
    return steps;
  }

  u64 poll_burst() {
    const u64 steps =
        count_steps([&] { require(cq_.poll(completions_) == burst, "a burst of completions"); });
    for (const Completion& completion : completions_) check(completion);
    return steps;
  }

  /// One write on each queue pair in turn, until `count` have completed.
  void complete_in_turn(u32 count) {
    for (u32 done = 0; done < count; done += qps_.size()) {
      for (QueuePair& qp : qps_) check(qp.post(writes_[0]));
      run_card(device_);
    }
  }

  void drop_completions() {
    while (cq_.poll(completions_) > 0) continue;
  }

  [[nodiscard]] bool were_interleaved() const {
    return std::ranges::adjacent_find(completions_, {}, &Completion::qpn) == completions_.end();
  }

  /// So that bursts straddle the rings' ends.
  void go_off_centre() {
    check(qps_[0].post(std::span{writes_}.first(5)));
    run_card(device_);
    drop_completions();
  }

 private:
  Device& device_;
  std::array<u64, 2> words_{};
  ProtectionDomain pd_;
  MemoryRegion region_;
  CompletionQueue cq_;
  std::vector<QueuePair> qps_;
  std::array<Write, burst> writes_;
  std::array<Completion, burst> completions_{};
};

double per_request(u64 steps) { return static_cast<double>(steps) / (traced_bursts * burst); }

ScalePoint with_ring_of(Device& device, u32 entries) {
  Writers writers{device, 1, std::min(entries, device.info().limits.rc.sizes.send_depth), entries - 1};
  writers.go_off_centre();
  u64 steps = 0;
  for (u32 index = 0; index < traced_bursts; ++index) {
    steps += writers.post_burst(0);
    steps += writers.poll_burst();
  }
  return {fmt::format("{} entries", entries), per_request(steps)};
}

ScalePoint with_queue_pairs(Device& device, u32 count) {
  constexpr u32 send_depth = 64, cq_depth = 16383, stride = 313;
  Writers writers{device, count, send_depth, cq_depth};
  u64 steps = 0;
  for (u32 index = 0; index < traced_bursts; ++index) {
    steps += writers.post_burst(index * stride % count);
    writers.drop_completions();
  }
  writers.complete_in_turn(traced_bursts * burst);
  for (u32 index = 0; index < traced_bursts; ++index) {
    steps += writers.poll_burst();
    require(writers.were_interleaved(), "neighbouring completions to be of different queue pairs");
  }
  return {fmt::format("{} QPs", count), per_request(steps)};
}

/// What one thread would own. The queues are tiny, so that the heap packs their parts closely.
class SmallQueues {
 public:
  explicit SmallQueues(Device& device, ProtectionDomain& pd, const MemoryRegion& region)
      : device_{device},
        slice_{region.slice()},
        cq_{device.create_cq({.depth = 7})},
        srq_{pd.create_srq({.depth = 1})},
        own_{pd.create_rc({.cq = cq_, .sizes = {2, 1}})},
        sharing_{pd.create_rc({.cq = cq_, .srq = &srq_, .sizes = {2, 1}})} {
    own_.connect(sharing_.endpoint());
    sharing_.connect(own_.endpoint());
  }

  /// In several laps of every ring.
  std::set<u64> lines_written_in_use() {
    constexpr u32 rounds = 4;
    std::set<u64> lines;
    const auto post = [&](auto& queue, const auto& request) {
      lines.merge(lines_written([&] { require(!!queue.post(request), "a small queue to take a request"); }));
      run_card(device_);  // before the next doorbell overwrites this one
    };
    for (u32 round = 0; round < rounds; ++round) {
      post(own_, Receive{0, slice_});
      post(srq_, Receive{0, slice_});
      post(own_, Send{0, slice_});
      post(sharing_, Send{0, slice_});
      lines.merge(lines_written([&] {
        std::array<Completion, 3> completions;
        require(cq_.poll({completions.data(), 1}) + cq_.poll(completions) == 4, "each of them to complete");
      }));
    }
    return lines;
  }

 private:
  Device& device_;
  Slice slice_;
  CompletionQueue cq_;
  SharedReceiveQueue srq_;
  QueuePair own_, sharing_;
};

void count_shared_lines(Device& device, Scaling& scaling) {
  constexpr u32 sets = 8;
  std::array<u64, 1> word{};
  ProtectionDomain pd = device.create_pd();
  const MemoryRegion region = pd.register_memory(word);
  std::vector<std::unique_ptr<SmallQueues>> all(sets);
  for (auto& queues : all) queues = std::make_unique<SmallQueues>(device, pd, region);
  std::set<u64> written;
  for (auto& queues : all) {
    std::set<u64> lines = queues->lines_written_in_use();
    scaling.lines_written = lines.size();
    written.merge(lines);  // which leaves behind those that it had
    scaling.lines_shared += lines.size();
  }
}

}  // namespace

Scaling measure_scaling(const std::string& family, const std::string& model, bool has_records) {
  const std::shared_ptr<Device> device = open_stepped(model);
  Scaling scaling{.family = family};
  count_shared_lines(*device, scaling);
  for (const u32 entries : {64, 1024, 16384}) scaling.by_ring_size.push_back(with_ring_of(*device, entries));
  // Doorbells in plain memory overwrite each other, and only records let the model find those of many QPs.
  if (has_records) {
    for (const u32 count : {10, 1000, 10000})
      scaling.by_queue_pairs.push_back(with_queue_pairs(*device, count));
  }
  require(device->model()->broken_rules().empty(), "no broken rule");
  return scaling;
}

}  // namespace barehca::cost
