#include "tests/torture/host/bench.hpp"

#include <algorithm>

#include "lib/model/embedded/control.hpp"

namespace barehca::torture {
namespace {

/// Small tables make opening cheap, which is most of what a case costs.
constexpr Profile small_profile{.queue_pairs = 16,
                                .completion_queues = 16,
                                .shared_receive_queues = 4,
                                .regions = 16,
                                .translation_entries = 1 << 12,
                                .multicast_groups = 8};

/// The card's attempts to reach memory, and what it makes of a doorbell whose WQE it cannot read.
bool comes_of_being_cut_off(const model::Report& report) {
  return report.rule.name == model::pci_rules.dma_without_mastering.name ||
         (mentions(report.cause, "doorbell") && report.rule.name != model::pci_rules.dma_unmapped.name);
}

}  // namespace

Bench::Bench()
    : options{.profile = small_profile, .command_timeout = 2s},
      name_{fmt::format("model:{},stepped,cable=bench,seed={}", GetParam(), seed())} {
  options.log = [this](LogLevel /*level*/, std::string_view line) {
    const heap::Exempt exempt;
    log.emplace_back(line);
  };
  // Made first, it has the lower GUID, so its subnet manager is the one that works.
  const provider::Slot card = provider::claim(name_, {});
  model_ = card.model;
  peer_ = Device::open(name_, {.profile = small_profile, .pages = Pages::ordinary});
  peer_.port(1).set_ip(peer_ip());
  hooks.on_idle = [this] { peer_.progress(); };
}

void Bench::TearDown() { EXPECT_EQ(take_broken_rules(), no_broken_rules); }

provider::Slot Bench::claim() {
  const heap::Exempt exempt;
  provider::Slot slot = provider::claim(name_, options);
  insert_relay<Tap>(slot, hooks);
  slot.dma = fenced(std::move(slot.dma), *slot.function);
  return slot;
}

Device Bench::open_active() {
  Device device = open();
  device.port(1).wait_active(patience);
  return device;
}

void Bench::with_card(const std::function<void(model::Card&)>& action) {
  model::embedded::Control::of(*model_).with_card(action);
}

Instant Bench::now() {
  Instant time;
  with_card([&](model::Card& card) { time = card.world().now(); });
  return time;
}

bool Bench::logged(std::string_view words) const {
  return std::ranges::any_of(log, [&](const std::string& line) { return mentions(line, words); });
}

std::vector<std::string> Bench::take_broken_rules(bool was_stopped) {
  std::vector<std::string> broken;
  with_card([&](model::Card& card) {
    model::RuleLog& rules = card.world().rules();
    // A card that is cut off can fill the log, but not hide this one.
    if (rules.count(model::pci_rules.dma_unmapped.name) > 0 &&
        rules.reports().size() == model::RuleLog::capacity) {
      broken.emplace_back(model::pci_rules.dma_unmapped.name);
    }
    for (const model::Report& report : rules.reports()) {
      const bool excused = was_stopped && comes_of_being_cut_off(report);
      if (report.rule.severity == model::Severity::violation && !excused) broken.push_back(report.text());
    }
    rules.clear();
  });
  return broken;
}

std::vector<Event> events_within(Device& device, Timeout time) {
  const verbs::ProgressLoop& loop = detail::object_of(device).loop;
  const Instant end = loop.now() + time;
  std::vector<Event> events;
  while (const std::optional<Event> event = device.next_event(end - loop.now())) {
    if (event->kind > EventKind::port_reregister) events.push_back(*event);
  }
  return events;
}

std::optional<std::string> error_of(const std::function<void()>& action) {
  try {
    action();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace barehca::torture
