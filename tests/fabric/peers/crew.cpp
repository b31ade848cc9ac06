#include "tests/fabric/peers/crew.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace barehca::test {

struct Crew::Shared {
  pthread_barrier_t barrier;
  std::array<std::array<Contact, most>, most> contacts;
};

void require(bool holds, const std::string& claim) {
  if (!holds) throw std::runtime_error{"not so: " + claim};
}

Crew::Crew(u32 size) : size_{size} {
  void* memory = ::mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(size <= most && memory != MAP_FAILED, "there is room for the crew");
  shared_ = new (memory) Shared;
  pthread_barrierattr_t between_processes;
  pthread_barrierattr_init(&between_processes);
  pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&shared_->barrier, &between_processes, size);
}

std::vector<pid_t> Crew::start(const std::function<void(u32 rank)>& work) {
  std::vector<pid_t> members;
  for (u32 rank = 0; rank < size_; ++rank) {
    const pid_t member = members.emplace_back(::fork());
    require(member >= 0, "a process can be started");
    if (member != 0) continue;
    int status = 0;
    try {
      work(rank);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "member %u: %s\n", rank, error.what());
      status = 1;
    }
    std::fflush(stdout);
    ::_exit(status);
  }
  return members;
}

/// In the order in which they end, since one that fails leaves the others waiting for it.
void Crew::await(const std::vector<pid_t>& members) {
  for (std::size_t ended = 0; ended < members.size();) {
    int status = 0;
    const pid_t process = ::wait(&status);
    if (process > 0 && std::find(members.begin(), members.end(), process) == members.end()) continue;
    require(process > 0 && status == 0, "every member succeeds");
    ++ended;
  }
}

void Crew::meet() { pthread_barrier_wait(&shared_->barrier); }

Crew::Contact& Crew::contact(u32 of, u32 given_to) { return shared_->contacts.at(of).at(given_to); }

Member::Member(Crew& its_crew, u32 its_rank, std::size_t bytes, const ConnectOptions& options)
    : crew{its_crew}, rank{its_rank}, memory(bytes), qps(crew.size()) {
  device.port(1).wait_active(patience);
  for (u32 peer = 0; peer < crew.size(); ++peer) {
    if (peer == rank) continue;
    qps[peer] = pd.create_rc({.cq = cq, .allow = Access::remote_write, .sizes = {.send_depth = queue_depth}});
    crew.contact(rank, peer) = {qps[peer].endpoint(), region.remote()};
  }
  crew.meet();
  for (u32 peer = 0; peer < crew.size(); ++peer) {
    if (peer != rank) qps[peer].connect(crew.contact(peer, rank).endpoint, options);
  }
  crew.meet();
}

Completion Member::next_completion() {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  Completion completion{};
  while (cq.poll({&completion, 1}) == 0) {
    if (std::chrono::steady_clock::now() > deadline) require(false, "a completion comes");
  }
  return completion;
}

}  // namespace barehca::test
