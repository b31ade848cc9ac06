#include "tests/torture/wire/stream.hpp"

#include <fmt/core.h>

namespace barehca::torture {
namespace {

// A burst's messages each have a slot, at the same place in the memory of either end.
constexpr u32 slot_bytes = 128;
constexpr u32 longest_message = 64;

constexpr u32 length_of(u64 number) { return sizeof(u64) + number % (longest_message - sizeof(u64) + 1); }

/// No two messages have a word in common.
std::array<u64, longest_message / sizeof(u64)> contents_of(u64 number) {
  constexpr u64 odd_factor = 0x9e3779b97f4a7c15;
  std::array<u64, longest_message / sizeof(u64)> words{};
  for (u64 i = 0; i < words.size(); ++i) words[i] = (number * words.size() + i + 1) * odd_factor;
  return words;
}

Plan plan_for(Traffic traffic) {
  Plan plan{.sizes = {Stream::longest_burst, Stream::longest_burst},
            .bytes = Stream::longest_burst * slot_bytes};
  if (traffic == Traffic::uc_sends) plan.transport = Transport::uc;
  if (traffic == Traffic::datagrams) plan.transport = Transport::ud;
  return plan;
}

/// `make(place)` gives each request of the burst.
void post_burst(auto& queue, u32 count, auto make) {
  std::array<decltype(make(0)), Stream::longest_burst> requests;
  for (u32 place = 0; place < count; ++place) requests[place] = make(place);
  check(count == 1 ? queue.post(requests[0]) : queue.post(std::span{requests}.first(count)));
}

}  // namespace

Stream::Stream(Testbed& bed, Traffic traffic, const std::function<void(End&)>& prepare)
    : client{bed.client, plan_for(traffic)},
      server{bed.server, plan_for(traffic)},
      bed_{bed},
      traffic_{traffic} {
  if (traffic == Traffic::srq_sends) {
    srq_ = server.pd.create_srq({.depth = longest_burst});
    server.qp = server.pd.create_rc({.cq = server.cq, .srq = &srq_});
  }
  if (prepare) {
    prepare(client);
    prepare(server);
  }
  if (traffic == Traffic::datagrams) {
    const Endpoint peer = server.qp.endpoint();
    address_ = client.pd.create_address({.lid = peer.lid});
    destination_ = address_.to(peer.qpn, peer.qkey);
  } else {
    conformance::connect(client.qp, server.qp);
  }
}

void Stream::start(u32 count) {
  under_way_ = count;
  Buffer& source = traffic_ == Traffic::reads ? server.memory : client.memory;
  for (u32 place = 0; place < count; ++place)
    store(source.bytes(place * slot_bytes, slot_bytes).data(), contents_of(moved_ + place));
  if (has_receives()) post_receives();
  post_requests();
  bed_.run_cards(100us);
}

void Stream::post_receives() {
  const auto receive = [&](u32 place) {
    return Receive{moved_ + place, server.memory.slice(place * slot_bytes, slot_bytes)};
  };
  if (srq_) return post_burst(srq_, under_way_, receive);
  post_burst(server.qp, under_way_, receive);
}

void Stream::post_requests() {
  const auto post = [&](auto make) {
    post_burst(client.qp, under_way_, [&](u32 place) {
      const u64 id = moved_ + place;
      return make(id, client.memory.slice(place * slot_bytes, length_of(id)),
                  server.memory.remote(place * slot_bytes));
    });
  };
  switch (traffic_) {
    case Traffic::writes:
      return post([](u64 id, Slice local, Remote remote) { return Write{id, local, remote}; });
    case Traffic::reads:
      return post([](u64 id, Slice local, Remote remote) { return Read{id, local, remote}; });
    case Traffic::datagrams:
      return post([&](u64 id, Slice local, Remote) { return Datagram{id, local, destination_}; });
    default:
      return post([](u64 id, Slice local, Remote) { return Send{id, local}; });
  }
}

void Stream::finish() {
  take(client.cq);
  if (has_receives()) {
    const std::span<const Completion> arrived = take(server.cq);
    for (u32 place = 0; place < under_way_; ++place)
      require(arrived[place].bytes == arrival_offset() + length_of(moved_ + place), place,
              "has another length");
  }
  Buffer& target = traffic_ == Traffic::reads ? client.memory : server.memory;
  for (u32 place = 0; place < under_way_; ++place) {
    const u64 number = moved_ + place;
    const Bytes found = target.bytes(place * slot_bytes + arrival_offset(), length_of(number));
    require(std::memcmp(found.data(), contents_of(number).data(), found.size()) == 0, place,
            "has other bytes");
  }
  moved_ += std::exchange(under_way_, 0);
}

std::span<const Completion> Stream::take(CompletionQueue& cq) {
  const auto found = static_cast<u32>(cq.poll(completions_));
  require(found == under_way_, found, found < under_way_ ? "did not complete" : "was never posted");
  for (u32 place = 0; place < found; ++place)
    require(check(completions_[place]).id == moved_ + place, place, "is out of order");
  return std::span{completions_}.first(found);
}

void Stream::move(u64 count) {
  constexpr u64 stride = 37;  // which visits every length, since it is odd
  for (const u64 end = moved_ + count; moved_ < end; finish())
    start(static_cast<u32>(std::min(end - moved_, 1 + ++bursts_ * stride % longest_burst)));
}

void Stream::require(bool holds, u32 place, const char* otherwise) const {
  if (holds) return;
  throw std::logic_error{
      fmt::format("message {} of traffic {} {}", moved_ + place, value_of(traffic_), otherwise)};
}

}  // namespace barehca::torture
