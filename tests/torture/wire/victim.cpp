#include "tests/torture/wire/victim.hpp"

namespace barehca::torture {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

Victim::Victim() { random.fill(memory); }

MemoryRegion Victim::give(ProtectionDomain& domain, Access access, std::optional<u64> address) {
  return domain.register_memory(&memory[given_at], given_bytes, access, address);
}

void Victim::connect(Transport transport, Access allow) {
  for (End* end : {&client, &server}) {
    const QpOptions options{.cq = end->cq, .allow = allow, .sizes = {1, 1}};
    end->qp = transport == Transport::rc ? end->pd.create_rc(options) : end->pd.create_uc(options);
  }
  conformance::connect(client.qp, server.qp, {.max_mtu = mtu});
  random.fill(client.memory.bytes(0, memory.size()));
  client_before_ = client.memory.copy(0, memory.size());
  server_before_.assign(memory.begin(), memory.end());
}

Status Victim::attempt(Operation operation, Remote at, u32 length) {
  const Slice local = client.memory.slice(0, length);
  check(client.qp.post(
      Request{.operation = operation, .local = &local, .local_count = 1, .remote = at, .operand = 1}));
  const Status status = client.cq.wait(conformance::patience).status;
  bed.run_cards(1ms);
  return status;
}

AssertionResult Victim::reaches(Operation operation, Remote at, u32 length) {
  connect();
  const Status status = attempt(operation, at, length);
  if (status != Status::success) return AssertionFailure() << "it ended with: " << describe(status);
  return nothing_moved() ? AssertionFailure() << "nothing moved" : AssertionSuccess();
}

AssertionResult Victim::is_refused(Operation operation, Remote at, u32 length) {
  connect();
  const Status status = attempt(operation, at, length);
  if (status != Status::remote_access_error) {
    return AssertionFailure() << "operation " << int{value_of(operation)} << " of " << length
                              << " bytes ended with: " << describe(status);
  }
  const Event expected{EventKind::qp_access_violation, value_of(server.qp.number())};
  while (const auto event = bed.server.next_event()) {
    if (event == expected) return nothing_moved();
  }
  return AssertionFailure() << "the server was not told";
}

AssertionResult Victim::is_out_of_reach(Remote at) {
  for (const Operation operation : remote_operations) {
    if (AssertionResult result = is_refused(operation, at); !result) return result;
  }
  return is_refused(Operation::write, at, 2 * mtu);
}

AssertionResult Victim::nothing_moved() {
  if (AssertionResult result = conformance::same(memory, server_before_); !result)
    return result << " at the server";
  return conformance::same(client.memory.bytes(0, memory.size()), client_before_) << " at the client";
}

wire::Headers Victim::forge(wire::PacketKind kind, u32 index) const {
  const Endpoint from = client.qp.endpoint();
  const Endpoint to = server.qp.endpoint();
  return {.lrh = {.dlid = value_of(to.lid), .slid = value_of(from.lid)},
          .bth = {.transport = to.transport == Transport::rc ? wire::Transport::rc : wire::Transport::uc,
                  .kind = kind,
                  .pkey = bed.client.port(1).pkey(),
                  .destination_qpn = value_of(to.qpn),
                  .psn = from.psn + index}};
}

}  // namespace barehca::torture
