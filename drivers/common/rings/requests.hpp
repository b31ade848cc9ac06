// Checks on requests that hold for every family, and the typed requests in the general form.
#pragma once

#include <barehca/detail/paths.hpp>

#include "drivers/common/rings/segments.hpp"

namespace barehca::common {

using detail::Packed;

inline constexpr u32 atomic_bytes = 8;

constexpr Packed packed(u64 count, Refusal why = Refusal::none) {
  return Packed{count | u64{value_of(why)} << 32};
}

// These are always inlined, so code that takes the general form is specialised for each type.
[[gnu::always_inline]] inline Request general(const Send& r) noexcept {
  return {r.id, Operation::send, r.flags, &r.from, 1, r.immediate};
}
[[gnu::always_inline]] inline Request general(const Write& r) noexcept {
  return {r.id, Operation::write, r.flags, &r.from, 1, r.immediate, r.to};
}
[[gnu::always_inline]] inline Request general(const Read& r) noexcept {
  return {r.id, Operation::read, r.flags, &r.into, 1, 0, r.from};
}
[[gnu::always_inline]] inline Request general(const Datagram& r) noexcept {
  return {r.id, Operation::send, r.flags, &r.from, 1, r.immediate, {}, r.to};
}
[[gnu::always_inline]] inline Request general(const CompareSwap& r) noexcept {
  return {r.id, Operation::compare_swap, r.flags, &r.result, 1, 0, r.target, {}, r.swap, r.compare};
}
[[gnu::always_inline]] inline Request general(const FetchAdd& r) noexcept {
  return {r.id, Operation::fetch_add, r.flags, &r.result, 1, 0, r.target, {}, r.add};
}
[[gnu::always_inline]] inline ScatterReceive general(const Receive& r) noexcept { return {r.id, &r.into, 1}; }

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): requests lie in the caller's array
[[gnu::always_inline]] inline const Request& general(const Request& r) noexcept { return r; }
[[gnu::always_inline]] inline const ScatterReceive& general(const ScatterReceive& r) noexcept { return r; }
// NOLINTEND(bugprone-return-const-ref-from-parameter)

constexpr bool is_atomic(Operation operation) {
  return operation == Operation::compare_swap || operation == Operation::fetch_add;
}

/// Sends and writes, as opposed to the operations that bring data back.
constexpr bool carries_payload(Operation operation) { return operation <= Operation::write; }

constexpr Operation last_operation(Transport transport) {
  if (transport == Transport::rc) return Operation::fetch_add;
  return transport == Transport::uc ? Operation::write : Operation::send;
}

/// Whether a transport takes a type of request at all.
template <class Kind>
constexpr bool carries(Transport transport) {
  if constexpr (std::is_same_v<Kind, Request>) return true;
  if constexpr (std::is_same_v<Kind, Datagram>) return transport == Transport::ud;
  if constexpr (std::is_same_v<Kind, Send> || std::is_same_v<Kind, Write>) return transport != Transport::ud;
  return transport == Transport::rc;
}

/// Counts a refusal in the ring, and says how many requests were posted before it.
template <class Ring>
[[gnu::cold, gnu::noinline]] Packed refuse(Ring& ring, u64 posted, Refusal why) noexcept {
  ++ring.refusals;
  return packed(posted, why);
}

/// For a queue that takes no request of this type.
template <class Queue, class Ring, class Kind, Refusal why>
inline constexpr detail::Entry<Queue, Kind> refusing{
    [](Queue* queue, const Kind*) noexcept { return refuse(*static_cast<Ring*>(queue), 0, why); },
    [](Queue* queue, const Kind*, std::size_t count) noexcept {
      return count == 0 ? packed(0) : refuse(*static_cast<Ring*>(queue), 0, why);
    }};

template <class Body, class Kind>
[[gnu::always_inline]] inline Packed post_as_burst(detail::ReceiveQueue* queue,
                                                   const Kind* request) noexcept {
  return Body::template post<false>(queue, request, 1);
}

/// From `Body::post<vector>()`, which takes a burst.
template <class Body, class Cpu, class Kind>
inline constexpr detail::Entry<detail::ReceiveQueue, Kind> receive_entry{
    Cpu::template run<post_as_burst<Body, Kind>, detail::ReceiveQueue*, const Kind*>,
    Cpu::template run<Body::template post<Cpu::vector, Kind>, detail::ReceiveQueue*, const Kind*,
                      std::size_t>};

/// Calls `entry_for<Kind>()` for each type of request.
constexpr detail::SendPath make_send_path(auto entry_for) {
  return {entry_for.template operator()<Send>(),        entry_for.template operator()<Write>(),
          entry_for.template operator()<Read>(),        entry_for.template operator()<Datagram>(),
          entry_for.template operator()<CompareSwap>(), entry_for.template operator()<FetchAdd>(),
          entry_for.template operator()<Request>()};
}

/// False for an operation, flag or operand that makes no sense on this transport.
template <Transport transport>
[[gnu::always_inline]] inline bool is_valid(const Request& request) noexcept {
  constexpr Flags for_all = Flags::unsignalled | Flags::solicited | Flags::fence;
  constexpr Flags for_payloads = for_all | Flags::inline_data | Flags::with_immediate;
  if (request.operation > last_operation(transport)) return false;
  if (value_of(request.flags) > value_of(carries_payload(request.operation) ? for_payloads : for_all))
    return false;
  if (transport == Transport::ud) return request.destination.vector != nullptr;
  return !is_atomic(request.operation) || (request.local_count == 1 && request.local->length == atomic_bytes);
}

/// Neither empty, which cards may take for 2 GiB, nor so long that it would read as inline data.
[[gnu::always_inline]] inline bool fits_one_segment(const Slice& slice) noexcept {
  return static_cast<std::int32_t>(slice.length) > 0;
}

/// Writes a receive's slices at `end`, and moves that past them.
[[gnu::always_inline]] inline Refusal put_scatter_list(u8*& end, const ScatterReceive& request,
                                                       u32 capacity) noexcept {
  if (request.into_count > capacity) return Refusal::too_many_segments;
  const std::span<const Slice> slices{request.into, request.into_count};
  for (const Slice& slice : slices) {
    if (slice.length > max_slice_bytes) return Refusal::too_large;
  }
  for (const Slice& slice : slices) {
    if (slice.length == 0) continue;
    put_data(end, slice);
    end += segment_bytes;
  }
  return Refusal::none;
}

/// The same for a WQE of which the card reads `capacity` entries, or up to an end mark.
[[gnu::always_inline]] inline Refusal put_marked_list(u8* to, const ScatterReceive& request,
                                                      u32 capacity) noexcept {
  u8* end = to;
  const Refusal why = put_scatter_list(end, request, capacity);
  if (why == Refusal::none && end != to + u64{capacity} * segment_bytes) put_end_of_list(end);
  return why;
}

}  // namespace barehca::common
