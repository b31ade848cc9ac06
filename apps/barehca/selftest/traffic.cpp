#include "apps/barehca/selftest/traffic.hpp"

#include "apps/barehca/bench/pattern.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::selftest {
namespace {

using bench::Pattern;

constexpr u32 small_bytes = 201;    // one packet at any MTU, with padding
constexpr u32 large_bytes = 50001;  // many packets, and many pages
constexpr u32 immediate = 0x01020304;

void require_equal(u64 found, u64 wanted, std::string_view what) {
  if (found != wanted) fail(std::errc::bad_message, "{} is {:#x}, not {:#x}", what, found, wanted);
}

/// A message whose destination is all wrong until it arrives.
class Message {
 public:
  Message(u64 id, u32 bytes, u8* from, u8* to) : pattern_{id, bytes}, to_{to} {
    pattern_.fill(from);
    pattern_.spoil(to);
  }

  void require_arrived() const {
    const bench::Verdict verdict = pattern_.check(to_);
    if (verdict.errors != 0) fail(std::errc::bad_message, "{}", verdict.first_error);
  }

 private:
  Pattern pattern_;
  const u8* to_;
};

void send_once(Rig& rig, const std::string& prefix, u64 id, u32 bytes, Flags flags = Flags::none) {
  Rig::End& from = rig.requester;
  Rig::End& to = rig.responder;
  const bool with_immediate = has(flags, Flags::with_immediate);
  const std::string suffix = with_immediate ? "_with_immediate" : "";
  const Message message{id, bytes, from.buffer.data(), to.buffer.data()};
  const Receive receive{.id = id, .into = to.region.slice()};
  check(rig.srq ? rig.srq.post(receive) : to.qp.post(receive));
  check(from.qp.post(
      Send{.id = id, .from = from.region.slice(0, bytes), .flags = flags, .immediate = immediate}));
  rig.expect(from, prefix + "send" + suffix, id, Operation::send);
  const Completion arrival = rig.expect(to, prefix + "receive" + suffix, id, Operation::receive);
  require_equal(arrival.bytes, bytes, "the received length");
  if (with_immediate) require_equal(arrival.immediate, immediate, "the immediate data");
  message.require_arrived();
}

void try_sends(const Site& site) {
  Rig rig{site};
  send_once(rig, "", 1, small_bytes);
  send_once(rig, "", 2, large_bytes, Flags::with_immediate);
}

void try_writes(const Site& site) {
  Rig rig{site};
  Rig::End& from = rig.requester;
  Rig::End& to = rig.responder;
  const Message plain{1, large_bytes, from.buffer.data(), to.buffer.data()};
  check(from.qp.post(Write{.id = 1, .from = from.region.slice(0, large_bytes), .to = to.region.remote()}));
  rig.expect(from, "write", 1, Operation::write);
  // Only the responder's own completion promises that the first write is in its memory.
  check(to.qp.post(Receive{.id = 2, .into = to.region.slice(large_bytes, small_bytes)}));
  const Message announced{2, small_bytes, &from.buffer[large_bytes], &to.buffer[large_bytes]};
  check(from.qp.post(Write{.id = 2,
                           .from = from.region.slice(large_bytes, small_bytes),
                           .to = to.region.remote(large_bytes),
                           .flags = Flags::with_immediate,
                           .immediate = immediate}));
  rig.expect(from, "write_with_immediate", 2, Operation::write);
  require_equal(rig.expect(to, "write_arrived", 2, Operation::write_arrived).immediate, immediate,
                "the immediate data");
  plain.require_arrived();
  announced.require_arrived();
}

void try_read(const Site& site) {
  Rig rig{site};
  Rig::End& reader = rig.requester;
  const Message message{1, large_bytes, rig.responder.buffer.data(), reader.buffer.data()};
  check(reader.qp.post(
      Read{.id = 1, .into = reader.region.slice(0, large_bytes), .from = rig.responder.region.remote()}));
  require_equal(rig.expect(reader, "read", 1, Operation::read).bytes, large_bytes, "the length read");
  message.require_arrived();
}

void try_atomics(const Site& site) {
  constexpr u64 first = 0x00ff00ff00ff00ff;  // the carries show the byte order
  constexpr u64 addend = 0x0102030405060708;
  constexpr u64 last = 0x1122334455667788;
  Rig rig{site};
  Rig::End& end = rig.requester;
  const Slice result = end.region.slice(0, sizeof(u64));
  const Remote target = rig.responder.region.remote();
  store(rig.responder.buffer.data(), first);

  check(end.qp.post(FetchAdd{.id = 1, .result = result, .target = target, .add = addend}));
  rig.expect(end, "fetch_add", 1, Operation::fetch_add);
  require_equal(load<u64>(end.buffer.data()), first, "the value before the addition");
  check(end.qp.post(
      CompareSwap{.id = 2, .result = result, .target = target, .compare = first + addend, .swap = last}));
  rig.expect(end, "compare_swap", 2, Operation::compare_swap);
  require_equal(load<u64>(end.buffer.data()), first + addend, "the sum");
  require_equal(load<u64>(rig.responder.buffer.data()), last, "the value swapped in");
}

void try_uc(const Site& site) {
  Rig rig{site, Transport::uc};
  send_once(rig, "uc_", 1, large_bytes);
}

void try_ud(const Site& site) {
  Rig rig{site, Transport::ud};
  Rig::End& from = rig.requester;
  Rig::End& to = rig.responder;
  const Endpoint peer = to.qp.endpoint();
  const AddressHandle address = rig.pd.create_address({.lid = peer.lid}, site.port);
  const Message message{1, small_bytes, from.buffer.data(), &to.buffer[grh_bytes]};
  check(to.qp.post(Receive{.id = 1, .into = to.region.slice()}));
  check(from.qp.post(
      Datagram{.id = 1, .from = from.region.slice(0, small_bytes), .to = address.to(peer.qpn, peer.qkey)}));
  rig.expect(from, "ud_send", 1, Operation::send);
  const Completion arrival = rig.expect(to, "ud_receive", 1, Operation::receive);
  require_equal(arrival.bytes, grh_bytes + small_bytes, "the received length");
  require_equal(value_of(arrival.source_qpn), value_of(from.qp.number()), "the sender's QP number");
  message.require_arrived();
}

void try_srq(const Site& site) {
  Rig rig{site, Transport::rc, true};
  send_once(rig, "srq_", 1, small_bytes);
}

/// Which status it has is left to the comparison with the model.
void expect_failure(Rig& rig, Rig::End& end, const std::string& kind) {
  const Completion completion = rig.take(end, kind);
  if (completion.ok() || completion.status == Status::card_error) {
    fail(std::errc::protocol_error, "the completion of the kind {} says \"{}\"", kind,
         describe(completion.status));
  }
}

void try_errors(const Site& site) {
  Rig outside{site};
  const Remote past_the_end = outside.responder.region.remote(Rig::buffer_bytes);
  check(outside.requester.qp.post(
      Write{.from = outside.requester.region.slice(0, small_bytes), .to = past_the_end}));
  expect_failure(outside, outside.requester, "send_error");
  check(outside.requester.qp.post(Send{.from = outside.requester.region.slice(0, small_bytes)}));
  expect_failure(outside, outside.requester, "send_flushed");

  Rig too_long{site};
  const Receive tight{.into = too_long.responder.region.slice(0, small_bytes - 1)};
  check(too_long.responder.qp.post(std::array{tight, tight}));
  check(too_long.requester.qp.post(Send{.from = too_long.requester.region.slice(0, small_bytes)}));
  expect_failure(too_long, too_long.responder, "receive_error");
  expect_failure(too_long, too_long.responder, "receive_flushed");
}

void try_event(const Site& site) {
  Rig rig{site};
  rig.responder.cq.arm();
  send_once(rig, "", 1, small_bytes);
  if (!rig.responder.cq.sleep(site.timeout)) fail(std::errc::timed_out, "the armed CQ did not wake");
}

void try_laps(const Site& site) {
  constexpr u32 laps = 4;
  Rig rig{site};
  for (u32 id = 1; id <= laps * (rig.requester.cq.depth() + 1); ++id) send_once(rig, "", id, id);
}

constexpr TrafficStep in_order[] = {
    {"send", "RC sends arrive whole, with and without immediate data", Capability::rc, try_sends},
    {"write", "RDMA writes arrive whole", Capability::rc, try_writes},
    {"read", "an RDMA read brings the right bytes", Capability::rdma_read, try_read},
    {"atomics", "fetch-and-add and compare-and-swap work in the host's byte order", Capability::atomics,
     try_atomics},
    {"uc", "a UC send arrives whole", Capability::uc, try_uc},
    {"ud", "a datagram arrives whole, and names its sender", Capability::ud, try_ud},
    {"srq", "a shared receive queue takes a send", Capability::srq, try_srq},
    {"errors", "bad requests fail, and those behind them are flushed", Capability::rc, try_errors},
    {"event", "an armed CQ wakes", Capability::rc, try_event},
    {"laps", "the rings go round several times", Capability::rc, try_laps},
};

}  // namespace

std::span<const TrafficStep> traffic_steps() { return in_order; }

}  // namespace barehca::cli::selftest
