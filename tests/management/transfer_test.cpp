// RMPP between two cards. Where a peer must misbehave, it is an agent that does its own RMPP.
#include "lib/management/exchanges.hpp"
#include "tests/management/channels.hpp"

namespace barehca::test {
namespace {

namespace rmpp = management::rmpp;
using management::Exchanges;
using rmpp::field;

class Transfers : public Channels {
 protected:
  static constexpr u32 segment_data = mad::Header::size - headers_size;

  static Registration asking(bool whole_messages) {
    return {.management_class = vendor_class, .whole_messages = whole_messages};
  }

  static Message with_data(Message message, std::size_t size) {
    field.active.write(message.bytes.data(), true);
    message.bytes.resize(headers_size);
    for (std::size_t i = 0; i < size; ++i) message.bytes.push_back(static_cast<u8>((i + size) % 251));
    return message;
  }

  static std::vector<u8> data_of(const Message& message) {
    return {message.bytes.begin() + headers_size, message.bytes.end()};
  }

  /// The first of two segments of a request.
  static Mad opening(u32 id) {
    return rmpp::Sender{vendor_get(id), std::vector<u8>(segment_data + 1)}.next().value();
  }

  Mad answer_to(const Mad& packet) {
    client->send(message_to(qp1_of(high), packet), {});
    return packet_of(next(*client));
  }
};

TEST_F(Transfers, RequestsAndResponsesOfAnySizeArriveWhole) {
  server->add_agent(serving_gets(true));
  client->add_agent(asking(true));
  const u64 before = dropped(low) + dropped(high);
  u32 id = 0;
  for (const std::size_t size : {0U, 1U, segment_data, segment_data + 1, 100'000U}) {
    const Message request = with_data(message_to(qp1_of(high), vendor_get(++id)), size);
    client->send(request, patient);
    const Message arrived = next(*server);
    EXPECT_EQ(data_of(arrived), data_of(request));

    const Message response = with_data(as_response(arrived), 2 * size);
    server->send(response, {});
    EXPECT_EQ(data_of(next(*client)), data_of(response));
  }
  EXPECT_FALSE(server->wait(1min) || client->wait({})) << "nothing times out";
  EXPECT_EQ(dropped(low) + dropped(high), before);
}

TEST_F(Transfers, IdCanBeUsedAgainAtOnce) {
  server->add_agent(serving_gets(true));
  client->add_agent(asking(true));
  for (const std::size_t size : {500, 600}) {
    client->send(message_to(qp1_of(high), vendor_get(1)), patient);
    server->send(with_data(as_response(next(*server)), size), {});
    EXPECT_EQ(data_of(next(*client)).size(), size);
  }
}

TEST_F(Transfers, UnacknowledgedSegmentsAreSentAgainUntilTheRetriesRunOut) {
  server->add_agent(serving_gets(false));
  client->add_agent(asking(true));
  client->send(with_data(message_to(qp1_of(high), vendor_get(1)), 3 * segment_data), {.retries = 1});
  const Mad first = packet_of(next(*server));
  EXPECT_EQ(packet_of(next(*server)).bytes, first.bytes);
  server->send(message_to(qp1_of(low), rmpp::make_acknowledgement(first, 1, 3)), {});
  for (const u32 segment : {2, 3, 2, 3}) EXPECT_EQ(packet_of(next(*server)).get(field.segment), segment);
  EXPECT_TRUE(next(*client).timed_out);
}

TEST_F(Transfers, AbortEndsASend) {
  server->add_agent(serving_gets(false));
  client->add_agent(asking(true));
  client->send(with_data(message_to(qp1_of(high), vendor_get(1)), 3 * segment_data), {.retries = 5});
  server->send(message_to(qp1_of(low), rmpp::make_refusal(packet_of(next(*server)), rmpp::Status::bad_type)),
               {});
  EXPECT_TRUE(next(*client).timed_out);
  EXPECT_FALSE(server->wait(1min));
}

TEST_F(Transfers, MalformedSegmentIsAbortedAndCounted) {
  server->add_agent(serving_gets(true));
  client->add_agent(asking(false));
  const std::vector<std::pair<Mad, rmpp::Status>> cases{
      {opening(1).set(field.version, 2), rmpp::Status::bad_version},
      {opening(2).set(field.type, rmpp::Type{9}), rmpp::Status::bad_type},
      {opening(3).set(field.status, rmpp::Status::no_resources), rmpp::Status::bad_status},
      {opening(4).set(field.segment, 2), rmpp::Status::bad_first},
      {opening(5).set(field.first, false), rmpp::Status::bad_first},
      {opening(6).set(field.last, true).set(field.length, 0xffffffff), rmpp::Status::bad_length},
      {opening(7).set(field.type, rmpp::Type::acknowledge).set(field.window_end, 0),
       rmpp::Status::window_too_small},
  };
  const u64 before = dropped(high);
  for (const auto& [packet, status] : cases) {
    const Mad answer = answer_to(packet);
    EXPECT_EQ(answer.get(field.type), rmpp::Type::abort);
    EXPECT_EQ(answer.get(field.status), status);
  }
  EXPECT_EQ(dropped(high) - before, cases.size());
  EXPECT_FALSE(server->wait({}));
}

TEST_F(Transfers, OnlySoManyMayBeUnfinishedAndNoneForEver) {
  server->add_agent(serving_gets(true));
  client->add_agent(asking(false));
  u32 id = 0;
  while (id < Exchanges::max_incoming_transfers) {
    ASSERT_EQ(answer_to(opening(++id)).get(field.type), rmpp::Type::acknowledge);
  }
  EXPECT_EQ(answer_to(opening(++id)).get(field.type), rmpp::Type::stop);
  for (u32 i = 0; i < Exchanges::max_incoming_transfers; ++i) {
    ASSERT_EQ(packet_of(next(*client)).get(field.status), rmpp::Status::took_too_long);
  }
  EXPECT_EQ(answer_to(opening(++id)).get(field.type), rmpp::Type::acknowledge);
}

TEST_F(Transfers, RequestPastTheLimitIsStopped) {
  server->add_agent(serving_gets(true));
  client->add_agent(asking(true));
  client->send(with_data(message_to(qp1_of(high), vendor_get(1)), Exchanges::max_unasked_bytes), patient);
  EXPECT_TRUE(next(*client).timed_out);
  EXPECT_FALSE(server->wait({}));
}

}  // namespace
}  // namespace barehca::test
