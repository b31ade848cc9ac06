#include "tests/torture/host/lab/worker.hpp"

#include <unistd.h>

#include <barehca/device.hpp>
#include <iostream>
#include <thread>
#include <vector>

#include "tests/lab/guest.hpp"

namespace barehca::lab {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t block_bytes = 128 * 1024;
constexpr std::uint32_t writes_per_round = 16;
constexpr Access both_ways = Access::remote_write | Access::remote_read;

/// One region: what this side sends, what the other writes and this reads back, and what is read back.
struct Memory {
  std::array<std::uint64_t, block_bytes / sizeof(std::uint64_t)> outbox, inbox;
  std::uint64_t echo;
};

class Worker {
 public:
  Worker(Seats& seats, unsigned side, unsigned life)
      : own_{seats[side]}, other_{seats[1 - side]}, life_{life}, device_{Device::open(lab_card(side))} {}

  [[noreturn]] void run() {
    device_.port(1).wait_active(patience);
    own_.connected_to = own_.verified_with = 0;  // the seat still holds those of the life before
    own_.endpoint = queue_.endpoint();
    own_.memory = region_.remote(offsetof(Memory, inbox));
    own_.life = life_;
    for (;; std::this_thread::sleep_for(10ms)) {
      const unsigned peer = other_.life;
      if (peer != 0 && peer != own_.connected_to) connect_to(peer);
      if (peer == 0 || other_.connected_to != life_) continue;
      while (other_.life == peer && take_round()) own_.verified_with = peer;
    }
  }

 private:
  void connect_to(unsigned peer) {
    device_.port(1).wait_active(patience);
    queue_.modify({.state = QpState::reset});
    queue_.connect(other_.endpoint);
    own_.connected_to = peer;
  }

  /// False if the peer is gone. Objects come and go meanwhile, so that a kill may also fall into a command.
  bool take_round() {
    memory_->outbox.front() = ++rounds_;
    for (std::uint32_t i = 0; i < writes_per_round; ++i) {
      check(queue_.post(
          Write{.from = region_.slice(0, block_bytes), .to = other_.memory, .flags = Flags::unsignalled}));
    }
    check(queue_.post(
        Read{.into = region_.slice(offsetof(Memory, echo), sizeof rounds_), .from = other_.memory}));
    std::ignore = pd_.create_ud({.cq = cq_});
    std::ignore = pd_.register_memory(&rounds_, sizeof rounds_);
    if (!cq_.wait(patience).ok()) {
      queue_.modify({.state = QpState::reset});
      while (other_.life == own_.connected_to) std::this_thread::sleep_for(10ms);
      return false;
    }
    if (memory_->echo != rounds_) throw std::runtime_error{"what was read back is not what was written"};
    return true;
  }

  Seat& own_;
  const Seat& other_;
  const unsigned life_;
  std::uint64_t rounds_ = 0;
  std::unique_ptr<Memory> memory_ = std::make_unique<Memory>();
  Device device_;
  ProtectionDomain pd_ = device_.create_pd();
  MemoryRegion region_ = pd_.register_memory(memory_.get(), sizeof(Memory), both_ways);
  CompletionQueue cq_ = device_.create_cq();
  QueuePair queue_ = pd_.create_rc({.cq = cq_, .allow = both_ways});
};

}  // namespace

pid_t start_worker(Seats& seats, unsigned side, unsigned life) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  try {
    Worker{seats, side, life}.run();
  } catch (const std::exception& error) {
    std::cerr << "life " << life << ", on card " << side << ": " << error.what() << '\n';
  }
  ::_exit(1);
}

}  // namespace barehca::lab
