#include "tests/conformance/harness.hpp"

#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <thread>

namespace barehca {

void PrintTo(Status status, std::ostream* out) { *out << describe(status); }
void PrintTo(Refusal refusal, std::ostream* out) { *out << describe(refusal); }
void PrintTo(QpState state, std::ostream* out) { *out << describe(state); }

}  // namespace barehca

namespace barehca::conformance {
namespace {

using Clock = std::chrono::steady_clock;

struct WatchedModel {
  std::shared_ptr<Model> model;
  std::size_t reported = 0;
};

Device shared_device;
Device shared_peer;
std::vector<WatchedModel> watched;
std::map<Guid, std::vector<Event>> backlogs;

void open_shared_devices() {
  if (shared_device) return;
  const bool two_cards = !settings().peer.empty();
  if (two_cards && !shared_peer) shared_peer = open_device(settings().peer);
  shared_device = open_device(settings().device);
  shared_device.port(1).wait_active(patience);
  if (two_cards) shared_peer.port(1).wait_active(patience);
}

bool is_shared(const std::shared_ptr<Model>& model) {
  return (shared_device && shared_device.model() == model) || (shared_peer && shared_peer.model() == model);
}

void check_models() {
  for (auto& [model, reported] : watched) {
    const auto rules = model->broken_rules();
    for (; reported < rules.size(); ++reported) ADD_FAILURE() << "broken rule: " << rules[reported];
  }
  std::erase_if(watched, [](const WatchedModel& each) { return !is_shared(each.model); });
}

std::vector<Event>& collect_events(Device& source) {
  auto& backlog = backlogs[source.info().node_guid];
  while (const auto event = source.next_event()) backlog.push_back(*event);
  return backlog;
}

}  // namespace

Settings& settings() {
  static Settings chosen;
  return chosen;
}

Device& device() {
  open_shared_devices();
  return shared_device;
}

Device& peer() {
  open_shared_devices();
  return shared_peer ? shared_peer : shared_device;
}

void close_device() {
  shared_device = {};
  if (!shared_peer) return;
  // Otherwise the peer's stale Active could pass for the link that is yet to come up.
  EXPECT_TRUE(eventually([] { return shared_peer.port(1).info().state != PortState::active; }));
}

Device open_device(const std::string& name, DeviceOptions options) {
  options.vector_code = !settings().scalar;
  auto opened = Device::open(name, options);
  if (auto model = opened.model()) watched.push_back({std::move(model)});
  return opened;
}

std::string another_model(const std::string& options) {
  std::string name = settings().device;
  if (const auto cable = name.find(",cable="); cable != std::string::npos)
    name.erase(cable, name.find(',', cable + 1) - cable);
  return options.empty() ? name : name + ',' + options;
}

Device open_stepped_model(const std::string& options) {
  auto opened = open_device(another_model(options.empty() ? "stepped" : "stepped," + options),
                            {.progress = Progress::manual});
  opened.port(1).wait_active(patience);
  return opened;
}

testing::AssertionResult raises(Device& source, EventKind kind, std::uint32_t number) {
  auto& backlog = collect_events(source);
  for (;;) {
    if (const auto found = std::ranges::find(backlog, Event{kind, number}); found != backlog.end()) {
      backlog.erase(found);
      return testing::AssertionSuccess();
    }
    const auto event = source.next_event(patience);
    if (!event) break;
    backlog.push_back(*event);
  }
  auto failure = testing::AssertionFailure() << "no '" << describe(kind) << "' for " << number << "; saw:";
  for (const Event& other : backlog) failure << " '" << describe(other.kind) << "' for " << other.number;
  return failure;
}

testing::AssertionResult raises(Device& source, EventKind kind, const QueuePair& qp) {
  return raises(source, kind, value_of(qp.number()));
}

bool has_raised(Device& source, EventKind kind, std::uint32_t number) {
  return std::ranges::count(collect_events(source), Event{kind, number}) > 0;
}

bool eventually(const std::function<bool()>& condition) {
  for (const auto deadline = Clock::now() + patience; !condition(); std::this_thread::sleep_for(200us))
    if (Clock::now() > deadline) return false;
  return true;
}

bool readable(int descriptor, Timeout timeout) {
  const int epoll = epoll_create1(EPOLL_CLOEXEC);
  epoll_event event{.events = EPOLLIN};
  EXPECT_EQ(epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event), 0);
  const auto ready = TEMP_FAILURE_RETRY(epoll_wait(epoll, &event, 1, static_cast<int>(timeout / 1ms)));
  close(epoll);
  return ready == 1;
}

testing::AssertionResult mentions(const Error& error, const std::vector<std::string>& words) {
  const std::string message = error.what();
  if (message.empty() || std::ranges::any_of(message, [](unsigned char c) { return c < ' '; }))
    return testing::AssertionFailure() << '"' << message << "\" is not one line of text";
  for (const auto& word : words)
    if (message.find(word) == std::string::npos)
      return testing::AssertionFailure() << '"' << message << "\" lacks \"" << word << '"';
  return testing::AssertionSuccess();
}

void Fixture::TearDown() {
  for (Device* shared : {&shared_device, &shared_peer}) {
    if (!*shared) continue;
    EXPECT_FALSE(has_raised(*shared, EventKind::device_fatal, 0)) << shared->info().name;
  }
  backlogs.clear();
  check_models();
}

void shut_down() {
  shared_device = {};
  shared_peer = {};
  check_models();
}

bool on_model() { return device().model() != nullptr; }

bool offers(Capability capability) {
  return has(device().info().capabilities & peer().info().capabilities, capability);
}

std::uint8_t common_ports() { return std::min(device().info().ports, peer().info().ports); }

std::vector<std::uint8_t> cabled_ports() {
  std::vector<std::uint8_t> ports;
  for (std::uint8_t port = 1; port <= common_ports(); ++port) {
    if (!device().info().model && device().port(port).info().state == PortState::down) continue;
    device().port(port).wait_active(patience);
    peer().port(port).wait_active(patience);
    ports.push_back(port);
  }
  return ports;
}

std::vector<void (*)()>& conditional_tests() {
  static std::vector<void (*)()> tests;
  return tests;
}

}  // namespace barehca::conformance
