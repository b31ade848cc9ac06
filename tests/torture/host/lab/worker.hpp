// Two processes, one on each of the lab's cards, that keep each other busy and outlive each other's deaths.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <barehca/endpoint.hpp>
#include <barehca/requests.hpp>

namespace barehca::lab {

/// What one side tells the other and the test. Each new process has a new `life`, never 0.
struct Seat {
  Endpoint endpoint;
  Remote memory;
  std::atomic<unsigned> life = 0;           ///< Set once the two above hold.
  std::atomic<unsigned> connected_to = 0;   ///< The other side's life.
  std::atomic<unsigned> verified_with = 0;  ///< The same, once data has gone there and back.
};

/// In memory that the processes share.
using Seats = std::array<Seat, 2>;

/// Forks a process that opens that side's card and works until it is killed. It exits only if it fails.
pid_t start_worker(Seats& seats, unsigned side, unsigned life);

}  // namespace barehca::lab
