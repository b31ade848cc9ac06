// How the progress loop runs a service.
#include "tests/subnet/support.hpp"

namespace barehca::test {
namespace {

struct Probe : verbs::Service {
  explicit Probe(detail::DeviceObject&) {}
  ~Probe() override { on_destroy(); }

  Instant progress(Instant now) override { return on_step(now); }
  void on_event(const Event& event) override { events.push_back(event.kind); }
  void on_card_failed(const std::string&) override { ++failures; }
  [[nodiscard]] bool has_last_words() const override { return speaking; }

  std::function<Instant(Instant)> on_step = [](Instant) { return Instant::max(); };
  std::function<void()> on_destroy = [] {};
  std::vector<EventKind> events;
  u32 failures = 0;
  bool speaking = false;
};

struct YoungerProbe final : Probe {
  using Probe::Probe;
};

class Services : public Link {
 protected:
  Probe& probe() { return *inside(high).service<Probe>(); }
  Probe& younger() { return *inside(high).service<YoungerProbe>(); }
};

TEST_F(Services, HearOfPortEventsAndOnceOfTheCardsFailure) {
  probe();
  replug();
  high.port(1).wait_active(1s);
  high.model()->fail_card();
  run_for(2s);
  EXPECT_EQ(probe().events, (std::vector{EventKind::port_down, EventKind::port_active}));
  EXPECT_EQ(probe().failures, 1);
  EXPECT_TRUE(fails([&] { younger(); }, std::errc::io_error, ""));
}

TEST_F(Services, SetTheLoopsNextStepEvenIfAnotherThrows) {
  probe().on_step = [](Instant) -> Instant { throw std::bad_alloc{}; };
  younger().on_step = [](Instant now) { return now + 1ns; };
  EXPECT_EQ(inside(high).loop.step(), inside(high).loop.now() + 1ns);
}

TEST_F(Services, GoYoungestFirstAfterTheirLastWords) {
  std::string order;
  u32 steps = 0;
  Probe& older = probe();
  older.speaking = true;
  older.on_step = [&](Instant now) { return older.speaking = ++steps < 3, now; };
  older.on_destroy = [&] { order += "older"; };
  younger().on_destroy = [&] { order += "younger, "; };
  high = {};
  EXPECT_EQ(order, "younger, older");
  EXPECT_EQ(steps, 3);
}

TEST_F(Services, CannotKeepTheDeviceOpen) {
  bool destroyed = false;
  probe().speaking = true;
  probe().on_destroy = [&, pd = std::make_shared<ProtectionDomain>(inside(high).borrow().create_pd())] {
    destroyed = true;
  };
  high = {};
  EXPECT_TRUE(destroyed);
}

}  // namespace
}  // namespace barehca::test
