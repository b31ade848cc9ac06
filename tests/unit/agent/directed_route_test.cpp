#include "lib/agent/directed_route.hpp"

#include <gtest/gtest.h>

namespace barehca::agent {
namespace {

using mad::header;

/// As the last of `hops` cables delivers it.
Mad arriving_request(u8 hops) {
  const std::vector<u8> ports(hops, 1);
  return make_directed_request(mad::Method::get, mad::Attribute::node_info, 0, ports)
      .set(header.hop_pointer, hops);
}

TEST(DirectedRoute, RequestRecordsItsLastHopAndItsAnswerStartsThere) {
  for (const u8 hops : {1, 2, 63}) {
    Mad request = arriving_request(hops);
    ASSERT_TRUE(end_route(request, 2));
    EXPECT_EQ(request.bytes[mad::return_path_offset + hops], 2);
    EXPECT_EQ(request.get(header.hop_pointer), hops + 1);

    Mad response = request;
    turn_round(response, request);
    EXPECT_TRUE(response.get(header.returning));
    EXPECT_EQ(response.get(header.hop_pointer), hops);
  }
}

TEST(DirectedRoute, StartsOnlyByThePortThatItNames) {
  const Mad request = arriving_request(2).set(header.hop_pointer, 0);
  Mad started = request;
  EXPECT_EQ(start_route(started, 1), Departure::leaves);
  EXPECT_EQ(started.get(header.hop_pointer), 1);
  EXPECT_EQ(start_route(started, 1), Departure::impossible);
  EXPECT_EQ(start_route(started = request, 2), Departure::impossible);
  EXPECT_EQ(start_route(Mad{request}.set(header.hop_count, 64), 1), Departure::impossible);
  EXPECT_EQ(start_route(Mad{request}.set(header.hop_count, 0), 2), Departure::stays_here);

  EXPECT_EQ(start_route((started = request).set(header.route_source, Lid{5}), 2), Departure::leaves);
  EXPECT_EQ(started.get(header.hop_pointer), 0);
}

TEST(DirectedRoute, ProgramsResponseStartsByThePortThatItsRequestCameBy) {
  Mad response = arriving_request(3);
  ASSERT_TRUE(end_route(response, 2));
  response.set(header.returning, true);
  Mad copy = response;
  EXPECT_EQ(start_route(copy, 1), Departure::impossible);
  EXPECT_EQ(start_route(response, 2), Departure::leaves);
  EXPECT_EQ(response.get(header.hop_pointer), 3);
}

TEST(DirectedRoute, EndNodeForwardsNothing) {
  EXPECT_FALSE(end_route(arriving_request(3).set(header.hop_pointer, 2), 1));
  EXPECT_FALSE(end_route(arriving_request(1).set(header.route_destination, Lid{5}), 1));
}

TEST(DirectedRoute, OnlyPointersAtTheEndOfAPossibleRouteAreTaken) {
  for (u32 count = 0; count <= 255; ++count) {
    for (u32 pointer = 0; pointer <= 255; ++pointer) {
      Mad request = arriving_request(1);
      request.set(header.hop_count, static_cast<u8>(count)).set(header.hop_pointer, static_cast<u8>(pointer));
      ASSERT_EQ(end_route(request, 1), count < 64 && (pointer == count || pointer == count + 1))
          << count << " " << pointer;
    }
  }
}

TEST(DirectedRoute, ResponseEndsOnlyAtItsFirstHop) {
  Mad response =
      arriving_request(2).set(header.method, mad::Method::get_response).set(header.returning, true);
  EXPECT_FALSE(end_route(Mad{response}.set(header.hop_pointer, 2), 1));
  EXPECT_FALSE(end_route(Mad{response}.set(header.hop_pointer, 1).set(header.route_source, Lid{5}), 1));
  EXPECT_TRUE(end_route(response.set(header.hop_pointer, 1), 1));
}

TEST(DirectedRoute, DirectionMustAgreeWithTheMethod) {
  EXPECT_FALSE(end_route(arriving_request(1).set(header.returning, true), 1));
  EXPECT_FALSE(end_route(arriving_request(1).set(header.method, mad::Method::get_response), 1));
}

}  // namespace
}  // namespace barehca::agent
