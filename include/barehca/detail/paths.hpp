// How the inline data-path calls reach the code that a queue chose. Not for programs to use.
// Compiled programs depend on these layouts: tables grow only at their ends.
#pragma once

#include <barehca/detail/poll.h>

#include <barehca/requests.hpp>
#include <bit>

namespace barehca::detail {

/// A Posted as one word, which compilers pass on by a jump where they would not pass a structure.
enum class Packed : std::uint64_t {};

template <class Queue, class Kind>
struct Entry {
  Packed (*one)(Queue*, const Kind*) noexcept;
  Packed (*burst)(Queue*, const Kind*, std::size_t) noexcept;
};

struct SendQueue;
struct ReceiveQueue;

struct SendPath : Entry<SendQueue, Send>,
                  Entry<SendQueue, Write>,
                  Entry<SendQueue, Read>,
                  Entry<SendQueue, Datagram>,
                  Entry<SendQueue, CompareSwap>,
                  Entry<SendQueue, FetchAdd>,
                  Entry<SendQueue, Request> {};

struct ReceivePath : Entry<ReceiveQueue, Receive>, Entry<ReceiveQueue, ScatterReceive> {};

// A family's rings derive from these three.
struct SendQueue {
  const SendPath* path;
};

struct ReceiveQueue {
  const ReceivePath* path;
};

using CompletionRing = bhca_detail_ring;

/// The C API's way to the rings behind a handle.
struct Rings;

template <class Kind>
concept SendKind = std::is_base_of_v<Entry<SendQueue, Kind>, SendPath>;

template <class Kind>
concept ReceiveKind = std::is_base_of_v<Entry<ReceiveQueue, Kind>, ReceivePath>;

/// An array, vector or span of requests.
template <class Range>
using KindOf = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;

template <class Queue, class Kind>
Posted post_one(Queue* queue, const Kind* request) noexcept {
  return std::bit_cast<Posted>(static_cast<const Entry<Queue, Kind>&>(*queue->path).one(queue, request));
}

template <class Queue, class Kind>
Posted post_burst(Queue* queue, const Kind* requests, std::size_t count) noexcept {
  return std::bit_cast<Posted>(
      static_cast<const Entry<Queue, Kind>&>(*queue->path).burst(queue, requests, count));
}

}  // namespace barehca::detail
