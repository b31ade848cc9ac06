// Whatever readers do, the holder of a card goes on. The test is its progress loop and its clock, so a call
// that waited for a reader would never return. tests/lab has readers and holders of another user.
#include "lib/inspect/publisher.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <algorithm>

#include "lib/inspect/reader.hpp"

namespace barehca::inspect {
namespace {

using State = Reader::State;

constexpr std::size_t more_than_a_socket_holds = std::size_t{8} << 20;

class Publishing : public testing::Test {
 protected:
  void pass(Duration time) { publisher->progress(now += time); }

  std::string read_whole(Reader reader) {
    constexpr int most_turns = 100'000;
    reader.read({});  // one that found the line full connects now
    pass(Publisher::period);
    for (int turn = 0; turn < most_turns && reader.read({}) == State::waiting; ++turn) pass({});
    return reader.text();
  }

  std::string text = "the text";
  int texts_made = 0;
  Instant now{};
  std::optional<Publisher> publisher{std::in_place, "model:sinai", [this] {
                                       ++texts_made;
                                       return text;
                                     }};
  const Address address = publisher->address();
};

TEST_F(Publishing, IsListedOnceForAsLongAsItLives) {
  const Reader reader{address};
  EXPECT_EQ(std::ranges::count(list_publishers(), address), 1);
  EXPECT_EQ(address.process, static_cast<u32>(::getpid()));
  publisher.reset();
  EXPECT_EQ(Reader{address}.read({}), State::absent);
}

TEST_F(Publishing, MakesNothingWhileNoOneAsks) {
  pass(Publisher::period);
  EXPECT_EQ(texts_made, 0);
  EXPECT_EQ(publisher->progress(now), now + Publisher::period);
}

TEST_F(Publishing, AFloodOfReadersCostsOneTextAPeriod) {
  constexpr int periods = 3;
  constexpr int steps_in_a_period = 64;
  std::vector<Reader> readers;
  for (int step = 0; step < periods * steps_in_a_period; ++step) {
    readers.emplace_back(address);
    publisher->progress(now);
    now += Publisher::period / steps_in_a_period;
  }
  EXPECT_EQ(texts_made, periods);
  for (int period = 0; period < periods; ++period) pass(Publisher::period);
  EXPECT_EQ(read_whole(std::move(readers.back())), text)
      << "one that found the line full should get its turn";
}

TEST_F(Publishing, AReaderThatNeverReadsHoldsNoOneUpAndIsDropped) {
  text.assign(more_than_a_socket_holds, 'x');
  Reader stuck{address};
  pass(Publisher::period);
  EXPECT_EQ(read_whole(Reader{address}).size(), text.size());

  pass(Publisher::patience);
  EXPECT_EQ(stuck.read({}), State::finished);
  EXPECT_LT(stuck.text().size(), text.size());
}

TEST_F(Publishing, TheOldestStuckReaderMakesRoomForANewOne) {
  text.assign(more_than_a_socket_holds, 'x');
  std::vector<Reader> stuck;
  while (stuck.size() < Publisher::most_readers) stuck.emplace_back(address);
  pass(Publisher::period);
  EXPECT_EQ(read_whole(Reader{address}).size(), text.size());
  EXPECT_EQ(stuck.front().read({}), State::finished);
  EXPECT_EQ(stuck.back().read({}), State::waiting);
}

TEST_F(Publishing, AReaderThatHangsUpRaisesNoSignal) {
  Reader{address}.read({});
  pass(Publisher::period);
  EXPECT_EQ(texts_made, 1);
  EXPECT_EQ(publisher->progress(now), now + Publisher::period) << "it should have been dropped";
}

TEST_F(Publishing, AForkedChildDoesNotKeepItAlive) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(::pause());
  ASSERT_GT(child, 0);
  publisher.reset();
  EXPECT_EQ(Reader{address}.read({}), State::absent);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

TEST(Address, OnlyItsOwnFormIsRead) {
  const Address address{1000, 42, 0xabc, "0000:03:00.0"};
  EXPECT_EQ(Address::parse(address.name()), address);
  for (const char* name :
       {"", "barehca-top-1/", "barehca-top-2/1/2/3/x", "barehca-top-1/1/-2/3/x", "barehca-top-1/1/2/3"}) {
    EXPECT_FALSE(Address::parse(name)) << name;
  }
}

}  // namespace
}  // namespace barehca::inspect
