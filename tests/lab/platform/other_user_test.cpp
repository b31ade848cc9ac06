// barehca top's socket between two users, which takes root to arrange.
#include <gtest/gtest.h>

#include "lib/inspect/publisher.hpp"
#include "lib/inspect/reader.hpp"

namespace barehca::inspect {
namespace {

constexpr uid_t root = 0;
constexpr uid_t nobody = 65534;

/// A socket keeps the user who listened or connected.
template <class Work>
void as_user(uid_t user, Work work) {
  ASSERT_EQ(::seteuid(user), 0);
  work();
  ASSERT_EQ(::seteuid(root), 0);
}

/// What a plain client of one user gets from a holder of another.
std::string overheard(uid_t holder, uid_t client) {
  std::optional<Publisher> publisher;
  as_user(holder, [&] { publisher.emplace("card", [] { return "text"; }); });
  const Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0)};
  as_user(client, [&] { EXPECT_EQ(publisher->address().connect(socket.get()), 0); });
  publisher->progress({});
  std::array<char, 8> text{};
  EXPECT_GE(::read(socket.get(), text.data(), text.size() - 1), 0) << "the holder should have hung up";
  return text.data();
}

TEST(OtherUser, GetsNothingThoughItBeRoot) {
  EXPECT_EQ(overheard(nobody, nobody), "text");
  EXPECT_EQ(overheard(root, nobody), "");
  EXPECT_EQ(overheard(nobody, root), "");
}

TEST(OtherUser, IsNotBelievedUnderAnyName) {
  const Address ours{root, static_cast<u32>(::getpid()), 1, "card"};
  const Descriptor listener{::socket(AF_UNIX, SOCK_STREAM, 0)};
  ASSERT_EQ(ours.bind(listener.get()), 0);
  as_user(nobody, [&] { ASSERT_EQ(::listen(listener.get(), 1), 0); });
  EXPECT_EQ(Reader{ours}.read({}), Reader::State::absent);
}

}  // namespace
}  // namespace barehca::inspect
