// Processes that each open the device that `barehca run` names, and meet through shared memory.
#pragma once

#include <sys/types.h>

#include <barehca/barehca.hpp>
#include <functional>
#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::test {

inline constexpr std::chrono::seconds patience{240};

/// Throws unless `holds`.
void require(bool holds, const std::string& claim);

class Crew {
 public:
  static constexpr u32 most = 64;

  /// What a member needs to write into another's memory.
  struct Contact {
    Endpoint endpoint;
    Remote memory;
  };

  explicit Crew(u32 size);

  /// Forks the members, which run `work` and exit. Returns their process ids.
  std::vector<pid_t> start(const std::function<void(u32 rank)>& work);

  /// Throws unless all of those succeed.
  static void await(const std::vector<pid_t>& members);

  [[nodiscard]] u32 size() const { return size_; }

  /// Sleeps until every member has called it.
  void meet();

  Contact& contact(u32 of, u32 given_to);

 private:
  struct Shared;
  u32 size_;
  Shared* shared_;
};

/// One member's card, with an RC queue pair to each of the others, who may write all of `memory`.
struct Member {
  Member(Crew& its_crew, u32 its_rank, std::size_t bytes, const ConnectOptions& options = {});

  /// Spins, as a poll-mode program does.
  Completion next_completion();

  [[nodiscard]] Remote memory_of(u32 peer) const { return crew.contact(peer, rank).memory; }

  static constexpr u32 queue_depth = 256;

  Crew& crew;
  u32 rank;
  std::vector<u8> memory;
  Device device = Device::open("", {.pages = Pages::ordinary});
  ProtectionDomain pd = device.create_pd();
  MemoryRegion region = pd.register_memory(memory, Access::remote_write);
  CompletionQueue cq = device.create_cq({.depth = 4095});
  std::vector<QueuePair> qps;  ///< By rank.
};

}  // namespace barehca::test
