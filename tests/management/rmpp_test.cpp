#include "lib/management/rmpp.hpp"

#include <gtest/gtest.h>
#include <infiniband/mad.h>

#include <algorithm>
#include <random>

namespace barehca::management::rmpp {
namespace {

namespace mad = wire::mad;

constexpr u32 sa_headers = 56, sa_data = 200;

Mad table_headers() {
  return mad::make_request(mad::Class::subnet_administration, mad::response_to(mad::Method::get_table), {});
}

std::vector<u8> counting(std::size_t size) {
  std::vector<u8> data(size);
  for (std::size_t i = 0; i < size; ++i) data[i] = static_cast<u8>(i % 251);
  return data;
}

u32 as_libibmad_reads(Mad packet, MAD_FIELDS which) { return mad_get_field(packet.bytes.data(), 0, which); }

TEST(Rmpp, SegmentsAreLaidOutAsLibibmadReadsThem) {
  Sender sender{table_headers(), counting(sa_data + 8)};
  const Mad first = sender.next().value();
  EXPECT_FALSE(sender.next()) << "the window starts at one segment";
  const Mad acknowledgement = make_acknowledgement(first, 1, 9);
  ASSERT_EQ(sender.take_acknowledgement(acknowledgement), Status::normal);
  const Mad last = sender.next().value();

  EXPECT_EQ(as_libibmad_reads(first, IB_SA_RMPP_VERS_F), 1);
  EXPECT_EQ(as_libibmad_reads(first, IB_SA_RMPP_TYPE_F), IB_RMPP_TYPE_DATA);
  EXPECT_EQ(as_libibmad_reads(first, IB_SA_RMPP_FLAGS_F), IB_RMPP_FLAG_ACTIVE | IB_RMPP_FLAG_FIRST);
  EXPECT_EQ(as_libibmad_reads(first, IB_SA_RMPP_LEN_F), 220 + 20 + 8);
  EXPECT_EQ(as_libibmad_reads(last, IB_SA_RMPP_FLAGS_F), IB_RMPP_FLAG_ACTIVE | IB_RMPP_FLAG_LAST);
  EXPECT_EQ(as_libibmad_reads(last, IB_SA_RMPP_SEGNUM_F), 2);
  EXPECT_EQ(as_libibmad_reads(last, IB_SA_RMPP_LEN_F), 20 + 8);
  EXPECT_EQ(as_libibmad_reads(acknowledgement, IB_SA_RMPP_TYPE_F), IB_RMPP_TYPE_ACK);
  EXPECT_EQ(as_libibmad_reads(acknowledgement, IB_SA_RMPP_NEWWIN_F), 9);
  EXPECT_EQ(as_libibmad_reads(acknowledgement, IB_MAD_RESPONSE_F), 0);
  EXPECT_EQ(as_libibmad_reads(make_refusal(first, Status::bad_type), IB_SA_RMPP_STATUS_F), 121);
}

/// Carries one window each way, losing, doubling and reordering as it goes.
void exchange_roughly(Sender& sender, Receiver& receiver, std::mt19937& random) {
  const auto copies = [&] { return std::array{0, 1, 1, 1, 2}[random() % 5]; };
  std::vector<Mad> segments;
  while (const auto segment = sender.next()) segments.insert(segments.end(), copies(), *segment);
  if (segments.size() > 1) std::swap(segments[random() % segments.size()], segments.back());
  std::vector<Mad> acknowledgements;
  for (const Mad& segment : segments) {
    ASSERT_EQ(fault_of(segment), Status::normal);
    const Receiver::Step step = receiver.take(segment);
    ASSERT_EQ(step.status, Status::normal);
    if (step.acknowledgement)
      acknowledgements.insert(acknowledgements.end(), copies(), *step.acknowledgement);
  }
  std::ranges::shuffle(acknowledgements, random);
  for (const Mad& packet : acknowledgements) ASSERT_EQ(sender.take_acknowledgement(packet), Status::normal);
  if (acknowledgements.empty()) sender.rewind();
}

TEST(Rmpp, EverySizeArrivesWholeThroughLossDuplicatesAndDisorder) {
  std::seed_seq seed{1};
  std::mt19937 random{seed};
  for (const std::size_t size : {0, 1, 199, 200, 201, 400, 6600, 6601, 30'000}) {
    const std::vector<u8> data = counting(size);
    Sender sender{table_headers(), data};
    Receiver receiver{sa_headers + size};
    for (int round = 0; round < 10'000 && !sender.is_done(); ++round)
      exchange_roughly(sender, receiver, random);
    ASSERT_TRUE(sender.is_done() && receiver.is_done()) << size;
    const std::vector<u8> message = receiver.release();
    EXPECT_EQ(std::vector(message.begin() + sa_headers, message.end()), data) << size;
  }
}

TEST(Rmpp, ReceiverRefusesAFalseLengthAndMoreThanItsLimit) {
  const Mad only = Sender{table_headers(), counting(8)}.next().value();
  EXPECT_EQ(Receiver{1000}.take(Mad{only}.set(field.length, 221)).status, Status::bad_length);
  EXPECT_EQ(Receiver{1000}.take(Mad{only}.set(field.length, 19)).status, Status::bad_length);
  EXPECT_EQ(Receiver{sa_headers + 7}.take(only).status, Status::no_resources);
}

TEST(Rmpp, SenderRefusesAnAcknowledgementOfWhatItCannotHaveSent) {
  Sender sender{table_headers(), counting(1000)};
  const Mad first = sender.next().value();
  EXPECT_EQ(sender.take_acknowledgement(make_acknowledgement(first, 2, 9)), Status::segment_too_big);
  EXPECT_EQ(sender.acknowledged(), 0);
}

}  // namespace
}  // namespace barehca::management::rmpp
