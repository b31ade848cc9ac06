// The programs that the scripts start under `barehca run`. Each prints what it found, and fails if that is
// wrong.
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "lib/model/embedded/control.hpp"
#include "tests/fabric/peers/crew.hpp"

namespace barehca::test {
namespace {

using namespace std::chrono_literals;

constexpr u32 crowd = 32;

u8 pattern(u32 from, u32 to, u32 offset) {
  return static_cast<u8>(from * 7 + to * 13 + offset + offset / 251);
}

/// Each member writes a block to each other while spinning, and checks every byte of those that it got.
void exchange(u32 members, const ConnectOptions& options, bool one_stops = false) {
  constexpr u32 message = 5000, messages = 32, block = message * messages;  // more than a link buffers
  Crew crew{members};
  const std::vector<pid_t> processes = crew.start([&](u32 rank) {
    Member self{crew, rank, std::size_t{2} * members * block, options};
    if (one_stops && rank == 0) std::raise(SIGSTOP);
    const auto outbox = [&](u32 peer) { return (members + peer) * block; };
    for (u32 peer = 0; peer < members; ++peer) {
      if (peer == rank) continue;
      for (u32 at = 0; at < block; ++at) self.memory[outbox(peer) + at] = pattern(rank, peer, at);
      for (u32 at = 0; at < block; at += message) {
        check(self.qps[peer].post(Write{.from = self.region.slice(outbox(peer) + at, message),
                                        .to = self.memory_of(peer).at(rank * block + at)}));
      }
    }
    for (u32 done = 0; done < (members - 1) * messages; ++done) check(self.next_completion());
    crew.meet();
    for (u32 peer = 0; peer < members; ++peer) {
      for (u32 at = 0; at < block && peer != rank; ++at) {
        if (self.memory[peer * block + at] != pattern(peer, rank, at)) require(false, "the data is intact");
      }
    }
  });
  if (one_stops) {
    require(::waitpid(processes[0], nullptr, WUNTRACED) == processes[0], "member 0 stops");
    std::this_thread::sleep_for(model::fabric::Uplink::longest_hold * 5 / 4);
    ::kill(processes[0], SIGCONT);
  }
  Crew::await(processes);
  fmt::print("{} bytes checked\n", members * (members - 1) * block);
}

/// The timeouts add up to 3 ms, which is far less than a member waits for a CPU.
void all_to_all() { exchange(crowd, {.ack_timeout = 8, .retry_count = 2}); }

void pair_with_retries() { exchange(2, {.ack_timeout = 10}); }

/// As at a debugger's breakpoint, and for longer than a link holds a packet.
void stopped_peer() { exchange(2, {.ack_timeout = 10}, true); }

struct Activity {
  double wake_ups = 0;
  double cpu_seconds = 0;
};

Activity activity_of(const std::vector<pid_t>& processes) {
  Activity total;
  for (const pid_t process : processes) {
    for (const auto& thread : std::filesystem::directory_iterator{fmt::format("/proc/{}/task", process)}) {
      std::ifstream status{thread.path() / "status"};
      for (std::string word; status >> word;) {
        if (word == "voluntary_ctxt_switches:" && status >> word) total.wake_ups += std::stod(word);
      }
    }
    clockid_t clock{};
    timespec used{};
    require(::clock_getcpuclockid(process, &clock) == 0 && ::clock_gettime(clock, &used) == 0,
            "it has a clock");
    total.cpu_seconds += static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
  }
  return total;
}

/// The first intervals may have the end of bring-up in them. A spinning thread never goes to sleep, so CPU
/// time is judged too.
void require_quiet(const std::vector<pid_t>& processes) {
  constexpr Activity most_in_a_second{.wake_ups = 50, .cpu_seconds = 0.015};
  for (u32 attempt = 0; attempt < 10; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    const Activity before = activity_of(processes);
    std::this_thread::sleep_for(2048ms);
    const Activity after = activity_of(processes);
    const double share =
        crowd * std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    const double wake_ups = (after.wake_ups - before.wake_ups) / share;
    const double cpu = (after.cpu_seconds - before.cpu_seconds) / share;
    fmt::print("{:.1f} wake-ups a second and {:.3f}% of a CPU for each card\n", wake_ups, 100 * cpu);
    if (wake_ups < most_in_a_second.wake_ups && cpu < most_in_a_second.cpu_seconds) return;
  }
  require(false, "an idle fabric sleeps");
}

void idle() {
  std::array<int, 2> ready{}, release{};
  require(::pipe(ready.data()) == 0 && ::pipe(release.data()) == 0, "there are pipes");
  Crew crew{crowd};
  char byte = 0;
  const std::vector<pid_t> members = crew.start([&](u32 /*rank*/) {
    ::close(release[1]);
    const Device device = Device::open("", {.pages = Pages::ordinary});
    device.port(1).wait_active(patience);
    require(::write(ready[1], &byte, 1) == 1 && ::read(release[0], &byte, 1) == 0, "it is released");
  });
  ::close(ready[1]);
  for (u32 member = 0; member < crowd; ++member) require(::read(ready[0], &byte, 1) == 1, "a member is up");

  std::vector<pid_t> processes = members;
  processes.push_back(::getppid());  // which runs the switch
  require_quiet(processes);
  ::close(release[1]);
  Crew::await(members);
}

/// Member 1 stops, so that member 0 is held back by a full link, and is then killed. It has a child that
/// keeps its descriptors open.
void killed_peer() {
  constexpr u32 size = 1 << 20;
  Crew crew{2};
  const std::vector<pid_t> members = crew.start([&](u32 rank) {
    Member self{crew, rank, size};
    if (rank == 1) {
      crew.meet();
      if (::fork() == 0) ::pause();
      std::raise(SIGSTOP);
    }
    const Write write{.from = self.region.slice(), .to = self.memory_of(1)};
    check(self.qps[1].post(write));
    check(self.next_completion());
    crew.meet();
    Completion completion{};
    while (completion.ok()) {
      check(self.qps[1].post(write));
      completion = self.cq.wait(patience);
    }
    require(completion.status == Status::retries_exceeded, describe(completion.status));
    fmt::print("retries exceeded\n");
  });
  require(::waitpid(members[1], nullptr, WUNTRACED) == members[1], "member 1 stops");
  ::kill(members[1], SIGKILL);
  Crew::await({members[0]});
}

/// Prints which of some numbered datagrams arrive. The end is marked until the mark gets through.
void datagrams() {
  constexpr u32 count = 200, qkey = 0x11111111;
  std::array devices{Device::open(""), Device::open("")};
  for (const Device& device : devices) device.port(1).wait_active(patience);
  std::vector<u8> memory(grh_bytes);
  auto to_pd = devices[0].create_pd(), from_pd = devices[1].create_pd();
  auto arrivals = devices[0].create_cq(), departures = devices[1].create_cq();
  const MemoryRegion inbox = to_pd.register_memory(memory);
  auto receiver = to_pd.create_ud({.cq = arrivals, .sizes = {.receive_depth = 2 * count}});
  auto sender = from_pd.create_ud({.cq = departures});
  for (u32 slot = 0; slot < 2 * count; ++slot) check(receiver.post(Receive{.into = inbox.slice()}));
  const AddressHandle address = from_pd.create_address({.lid = receiver.endpoint().lid});

  for (u32 number = 0;; ++number) {
    check(sender.post(Datagram{
        .to = address.to(receiver.number(), qkey), .flags = Flags::with_immediate, .immediate = number}));
    check(departures.wait(patience));
    if (number >= count) std::this_thread::sleep_for(10ms);
    for (Completion arrival{}; arrivals.poll({&arrival, 1}) == 1;) {
      if (check(arrival).immediate >= count) return;
      fmt::print("{}\n", arrival.immediate);
    }
  }
}

void hold() {
  const Device device = Device::open("");
  device.port(1).wait_active(patience);
  fmt::print("active in process {}\n", ::getpid());
  std::fflush(stdout);
  ::pause();
}

void active() {
  Device::open("").port(1).wait_active(patience);
  fmt::print("Port 1: active\n");
}

void break_rule() {
  const Device device = Device::open("");
  model::embedded::Control::of(*device.model()).with_card([](model::Card& card) { card.read_bar(0, 1, 4); });
}

/// Asks for a port without the check that the library makes of the switch's owner.
void knock() {
  const std::string device = std::getenv("BAREHCA_DEVICE");
  Descriptor memory;
  const auto welcome =
      model::fabric::receive_welcome(model::fabric::connect_to(device.substr(device.rfind('=') + 1)), memory);
  require(welcome && welcome->verdict == model::fabric::Verdict::other_user && !memory, "it is refused");
  fmt::print("refused, with no memory\n");
}

}  // namespace
}  // namespace barehca::test

int main(int argc, char** argv) try {
  namespace test = barehca::test;
  const std::map<std::string, void (*)()> scenarios{
      {"all-to-all", test::all_to_all}, {"pair", test::pair_with_retries}, {"idle", test::idle},
      {"killed", test::killed_peer},    {"datagrams", test::datagrams},    {"hold", test::hold},
      {"stopped", test::stopped_peer},  {"active", test::active},          {"break-rule", test::break_rule},
      {"knock", test::knock},
  };
  test::require(argc == 2 && scenarios.contains(argv[1]), "one scenario is named");
  scenarios.at(argv[1])();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
