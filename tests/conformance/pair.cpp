#include "tests/conformance/pair.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace barehca::conformance {
namespace {

constexpr std::uint32_t word_bytes = 8;

std::uint64_t fresh_seed() {
  static std::atomic<std::uint64_t> last;
  return ++last;
}

/// SplitMix64's finaliser.
std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

QueuePair create_qp(ProtectionDomain& pd, const CompletionQueue& cq, const Plan& plan) {
  QpOptions options{.cq = cq, .port = plan.port, .sizes = plan.sizes};
  if (plan.transport == Transport::ud) return pd.create_ud(options);
  options.allow = plan.transport == Transport::uc ? plan.allow & Access::remote_write : plan.allow;
  return plan.transport == Transport::uc ? pd.create_uc(options) : pd.create_rc(options);
}

}  // namespace

void fill(std::span<std::uint8_t> bytes, std::uint64_t seed) {
  std::uint64_t counter = scramble(seed);
  for (std::size_t at = 0; at < bytes.size(); at += word_bytes) {
    const std::uint64_t word = scramble(++counter);
    std::memcpy(&bytes[at], &word, std::min<std::size_t>(word_bytes, bytes.size() - at));
  }
}

testing::AssertionResult same(View actual, View expected) {
  if (std::equal(actual.begin(), actual.end(), expected.begin(), expected.end()))
    return testing::AssertionSuccess();
  const auto differs = std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end()).first;
  return testing::AssertionFailure() << "byte " << differs - actual.begin() << " of " << expected.size()
                                     << " differs";
}

Buffer::Buffer(ProtectionDomain& pd, std::size_t size, Access access) : bytes_(size) {
  fill(bytes_, fresh_seed());
  region_ = pd.register_memory(bytes_, access);
}

Slice Buffer::slice(std::size_t offset, std::uint32_t length) const { return region_.slice(offset, length); }

std::span<std::uint8_t> Buffer::bytes(std::size_t offset, std::size_t length) {
  return {bytes_.data() + offset, length};
}

std::vector<std::uint8_t> Buffer::copy(std::size_t offset, std::size_t length) const {
  return {bytes_.data() + offset, bytes_.data() + offset + length};
}

std::uint64_t Buffer::word(std::size_t offset) const {
  std::uint64_t value = 0;
  std::memcpy(&value, &bytes_[offset], sizeof value);
  return value;
}

void Buffer::set_word(std::size_t offset, std::uint64_t value) {
  std::memcpy(&bytes_[offset], &value, sizeof value);
}

End::End(Device& owner, const Plan& plan)
    : pd{owner.create_pd()},
      memory{pd, plan.bytes},
      // Room for any rounding up of the two queues.
      cq{owner.create_cq({.depth = std::min(2 * (plan.sizes.send_depth + plan.sizes.receive_depth + 1),
                                            owner.info().limits.cq_depth)})},
      qp{create_qp(pd, cq, plan)} {}

Pair connected_pair(const Plan& plan) { return connected_pair(device(), peer(), plan); }

Pair connected_pair(Device& client, Device& server, const Plan& plan) {
  Pair pair{End{client, plan}, End{server, plan}};
  if (plan.transport != Transport::ud) connect(pair.client.qp, pair.server.qp, plan.connect);
  return pair;
}

void connect(QueuePair& one, QueuePair& other, const ConnectOptions& options) {
  one.connect(other.endpoint(), options);
  other.connect(one.endpoint(), options);
}

std::vector<Write> writes(const End& from, const End& to, std::uint32_t count, std::uint64_t first_id) {
  std::vector<Write> list;
  list.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i)
    list.push_back(
        {first_id + i, from.memory.slice(i * word_bytes, word_bytes), to.memory.remote(i * word_bytes)});
  return list;
}

std::vector<Send> sends(const Buffer& from, std::uint32_t count, std::uint64_t first_id) {
  std::vector<Send> list;
  list.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i)
    list.push_back({first_id + i, from.slice(i * word_bytes, word_bytes)});
  return list;
}

std::vector<Receive> receives(const Buffer& into, std::uint32_t count, std::uint64_t first_id) {
  std::vector<Receive> list;
  list.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i)
    list.push_back({first_id + i, into.slice(i * word_bytes, word_bytes)});
  return list;
}

Completion next(CompletionQueue& cq) { return check(cq.wait(patience)); }

std::vector<Completion> next_batch(CompletionQueue& cq, std::size_t count) {
  settle();
  std::vector<Completion> batch(count);
  std::size_t found = 0;
  EXPECT_TRUE(eventually([&] { return (found += cq.poll(std::span{batch}.subspan(found))) == count; }));
  for (const Completion& completion : batch) check(completion);
  return batch;
}

testing::AssertionResult completes(CompletionQueue& cq, std::uint64_t id, Status status) {
  const Completion found = cq.wait(patience);
  if (found.id == id && found.status == status) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "request " << found.id << " ended with '" << describe(found.status)
                                     << "', not " << id << " with '" << describe(status) << "'";
}

testing::AssertionResult complete_in_order(CompletionQueue& cq, std::uint64_t first_id, std::uint64_t count,
                                           Status status) {
  for (std::uint64_t id = first_id; id < first_id + count; ++id)
    if (auto result = completes(cq, id, status); !result) return result;
  return testing::AssertionSuccess();
}

testing::AssertionResult is_empty(CompletionQueue& cq) {
  Completion found{};
  if (cq.poll({&found, 1}) == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "request " << found.id << " ended with '" << describe(found.status)
                                     << "'";
}

testing::AssertionResult carries_a_write(End& from, End& to) {
  constexpr std::uint32_t length = 64;
  const std::uint64_t id = fresh_seed();
  fill(from.memory.bytes(0, length), id);
  check(from.qp.post(Write{id, from.memory.slice(0, length), to.memory.remote()}));
  if (auto result = completes(from.cq, id); !result) return result;
  return same(to.memory.bytes(0, length), from.memory.bytes(0, length));
}

QpAttributes attributes(QueuePair& qp) { return qp.query(QpQuery::attributes).attributes.value(); }

testing::AssertionResult is_in(QueuePair& qp, QpState state) {
  const QpAttributes found = attributes(qp);
  if (found.state == state && found.current_state == state && qp.state() == state)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "state " << describe(found.state) << ", current state "
                                     << describe(found.current_state) << ", state() " << describe(qp.state());
}

void fail_send_queue(End& client) {
  check(client.qp.post(Send{1, client.memory.slice(Plan{}.bytes, 8)}));
  ASSERT_TRUE(completes(client.cq, 1, Status::local_protection_error));
}

void settle() {
  auto [client, server] = connected_pair({.sizes = {1, 1}, .bytes = page_bytes});
  EXPECT_TRUE(carries_a_write(client, server));
}

}  // namespace barehca::conformance
