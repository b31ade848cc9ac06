#include "apps/barehca/bench/requester.hpp"

#include "apps/barehca/bench/pattern.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::bench {
namespace {

/// Keeps a round short enough for progress reports, and for a server's patience.
constexpr u64 max_round_bytes = 256 * mebibyte;

/// A request's id says which QP it frees slots of, and how many.
struct Ticket {
  u32 qp;
  u32 messages;
};

}  // namespace

Requester::Requester(const Station& station, const Workload& workload, Peer& peer)
    : station_{station},
      workload_{workload},
      peer_{peer},
      side_{station, workload, Access::none},
      lanes_(workload.qps) {
  const DeviceInfo& info = station.device.info();
  const std::vector<Endpoint> endpoints = side_.endpoints();
  welcome_ = peer.greet({info.name, info.model, workload, endpoints});
  side_.connect(welcome_.endpoints);
  largest_message_ =
      workload.transport == Transport::ud
          ? std::min(endpoints.front().mtu, welcome_.endpoints.front().mtu)
          : static_cast<u32>(std::min<u64>(info.limits.of(workload.transport).message_bytes, max_size));
}

void Requester::check_size(u32 size) const {
  if (size > largest_message_) {
    fail(std::errc::message_size, "a message on {} holds at most {} bytes here, not {}; lower --size",
         transport_names.of(workload_.transport), largest_message_, size);
  }
  if (slot_bytes(size) > welcome_.buffer_bytes) {
    fail(std::errc::message_size, "the server has no room for messages of {}; start it with --size {}",
         format_bytes(size), size);
  }
}

Round Requester::plan(u64 first, u64 remaining, u32 size) const {
  const u64 room = std::min<u64>(station_.buffer.size(), welcome_.buffer_bytes) / slot_bytes(size);
  // Unverified messages stay within a few slots, as a program's would stay in the cache.
  const u64 slots = workload_.verify ? room : std::min<u64>(room, burst_length);
  const u64 most = workload_.verify ? slots : divide_up(max_round_bytes, size);
  const u64 count = std::min<u64>({remaining, most, max_round_messages});
  return {first, static_cast<u32>(count), size, static_cast<u32>(std::min(slots, count))};
}

void Requester::run(const Round& round, Tally& tally) {
  const bool is_sink = workload_.operation == Verb::read || workload_.operation == Verb::atomic;
  const auto slot_of = [&](u64 message) { return station_.buffer.data() + round.offset_of(message); };
  for (u64 message = round.first; workload_.verify && message < round.end(); ++message) {
    const Pattern pattern{message, round.size};
    is_sink ? pattern.spoil(slot_of(message)) : pattern.fill(slot_of(message));
  }
  peer_.prepare(round);

  const auto start = Clock::now();
  if (workload_.latency) {
    for (u64 message = round.first; message < round.end(); ++message) {
      tally.round_trips.push_back(round_trip(round, message));
    }
  } else {
    stream(round);
  }
  tally.elapsed += Clock::now() - start;

  tally.verdict += peer_.check();
  for (u64 message = round.first; workload_.verify && is_sink && message < round.end(); ++message) {
    tally.verdict += Pattern{message, round.size}.check(slot_of(message));
  }
}

void Requester::stream(const Round& round) {
  for (u64 message = round.first; message < round.first + std::min(round.count, workload_.qps); ++message) {
    const u32 qp = workload_.qp_of(message);
    lanes_[qp] = {.next_message = message};
    refill(round, qp);
  }
  Patience patience{station_.timeout};
  for (u32 unfinished = round.count; unfinished != 0;) {
    const auto completions = side_.poll();
    for (const Completion& completion : completions) {
      const auto ticket = std::bit_cast<Ticket>(completion.id);
      unfinished -= ticket.messages;
      lanes_[ticket.qp].in_flight -= ticket.messages;
      refill(round, ticket.qp);
    }
    patience.polled(!completions.empty() || peer_.poll(), "a request to complete");
  }
}

void Requester::refill(const Round& round, u32 qp) {
  Lane& lane = lanes_[qp];
  // Several bursts fit the queue, so that it never runs dry while one is being replaced.
  const u32 longest = std::clamp(side_.send_depth / 4, 1U, burst_length);
  while (lane.next_message < round.end() && lane.in_flight + longest <= side_.send_depth) {
    const auto count =
        static_cast<u32>(std::min<u64>(longest, divide_up(round.end() - lane.next_message, workload_.qps)));
    post(round, lane.next_message, count);
    lane.next_message += u64{count} * workload_.qps;
    lane.in_flight += count;
  }
}

Clock::duration Requester::round_trip(const Round& round, u64 message) {
  std::size_t awaited = 1;
  if (workload_.answered()) {
    // All that an answer can bring is a GRH, which goes past the payload of the first slot.
    check(
        side_.qps[workload_.qp_of(message)].post(Receive{.into = side_.region.slice(round.size, grh_bytes)}));
    ++awaited;
  }
  Patience patience{station_.timeout};
  const auto start = Clock::now();
  post(round, message, 1);
  while (awaited != 0) {
    const std::size_t found = side_.poll().size();
    awaited -= found;
    patience.polled(found != 0 || peer_.poll(), "a round trip");
  }
  return Clock::now() - start;
}

template <class Make>
void Requester::post_burst(const Round& round, u64 message, u32 count, Make make) {
  using Kind = decltype(make(message, Slice{}, Remote{}));
  auto& burst = std::get<Burst<Kind>>(bursts_);
  const u32 qp = workload_.qp_of(message);
  for (u32 index = 0; index < count; ++index, message += workload_.qps) {
    const u64 offset = round.offset_of(message);
    burst[index] = make(message, side_.region.slice(offset, round.size), welcome_.buffer.at(offset));
    if (index + 1 < count) burst[index].flags = burst[index].flags | Flags::unsignalled;
  }
  burst[count - 1].id = std::bit_cast<u64>(Ticket{qp, count});
  check(count == 1 ? side_.qps[qp].post(burst[0]) : side_.qps[qp].post(std::span{burst}.first(count)));
}

void Requester::post(const Round& round, u64 message, u32 count) {
  const auto post_as = [&](auto make) { post_burst(round, message, count, make); };
  if (workload_.transport == Transport::ud) {
    const Destination to = side_.destinations[workload_.qp_of(message)];
    post_as([&](u64, Slice local, Remote) { return Datagram{.from = local, .to = to}; });
  } else if (workload_.operation == Verb::send) {
    post_as([](u64, Slice local, Remote) { return Send{.from = local}; });
  } else if (workload_.operation == Verb::write) {
    const Flags flags = workload_.consumes_receives() ? Flags::with_immediate : Flags::none;
    post_as(
        [&](u64, Slice local, Remote remote) { return Write{.from = local, .to = remote, .flags = flags}; });
  } else if (workload_.operation == Verb::read) {
    post_as([](u64, Slice local, Remote remote) { return Read{.into = local, .from = remote}; });
  } else {
    post_as([](u64 number, Slice local, Remote remote) {
      return FetchAdd{.result = local, .target = remote, .add = Pattern{number, atomic_size}.addend()};
    });
  }
}

}  // namespace barehca::cli::bench
