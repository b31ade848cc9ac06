// The answers to firmware commands, while a card is opened and each kind of object is made and queried.
// An input is the choice of card, and then its Answers.
#include <map>

#include "drivers/common/firmware/command_register.hpp"
#include "lib/model/core/card.hpp"
#include "lib/model/embedded/control.hpp"
#include "lib/verbs/device_object.hpp"
#include "tests/fuzz/scripted_card.hpp"
#include "tests/fuzz/target.hpp"

namespace barehca::fuzz {
namespace {

constexpr u32 few = 16;

DeviceOptions small_options() {
  return {.profile = {few, few, few, few, few, few}, .pages = Pages::ordinary, .progress = Progress::manual};
}

Device open(provider::Slot slot, const DeviceOptions& options) {
  return detail::Internals::handle(detail::make_object<detail::DeviceObject>(std::move(slot), options));
}

void check_limits(const Limits& limits) {
  constexpr u32 most_numbers = 1 << 24;
  for (const u32 count : {limits.queue_pairs, limits.completion_queues, limits.shared_receive_queues,
                          limits.protection_domains, limits.regions, limits.cq_depth, limits.srq_depth,
                          limits.rc.sizes.send_depth, limits.ud.sizes.inline_bytes, limits.rc.read_scatter}) {
    require(count <= most_numbers, "no limit is the result of an underflow");
  }
}

/// With the widest WQEs that the card claims to have.
void use_queue_pair(const Device& device, ProtectionDomain& pd, const CompletionQueue& cq,
                    Transport transport) {
  QpSizes sizes = device.info().limits.of(transport).sizes;
  sizes.send_depth = std::min(sizes.send_depth, few);
  sizes.receive_depth = std::min(sizes.receive_depth, few);
  const QpOptions options{.cq = cq, .sizes = sizes};
  QueuePair qp = transport == Transport::ud ? pd.create_ud(options) : pd.create_rc(options);
  const QpSizes granted = qp.sizes();
  require(granted.gather >= sizes.gather && granted.scatter >= sizes.scatter &&
              granted.inline_bytes >= sizes.inline_bytes && granted.send_depth >= sizes.send_depth,
          "a queue pair is granted all that the limits promise");
  const QpAttributes attributes = qp.query().attributes.value();
  require(attributes.state <= QpState::error, "a queue pair is in one of InfiniBand's states");
  accepts([&] { (void)qp.endpoint(); });
  if (transport == Transport::ud) qp.attach({0xff, 0x12});
  qp.modify({.state = QpState::error});
}

void exercise(Device& device) {
  const DeviceInfo& info = device.info();
  check_limits(info.limits);
  require_printable(info.firmware + info.board_id);
  device.progress();
  const Port port = device.port(info.ports);
  accepts([&] { require_printable(describe(port.info().state)); });
  accepts([&] { (void)port.gid(info.limits.gids - 1), (void)port.pkey(info.limits.pkeys - 1); });
  accepts([&] { (void)port.counters(); });

  ProtectionDomain pd = device.create_pd();
  CompletionQueue cq = device.create_cq({.depth = 1});
  std::array<u8, few> memory{};
  accepts([&] { pd.register_memory(memory); });
  accepts([&] { pd.create_address({.lid = Lid{1}, .max_rate_mbps = 2'500}); });
  accepts([&] { (void)pd.create_srq({1, info.limits.srq_scatter}).limit(); });
  for (const Transport transport : {Transport::rc, Transport::ud})
    accepts([&] { use_queue_pair(device, pd, cq, transport); });
  cq.resize(few);
}

/// A model that is never brought up.
const provider::Slot& example_of(const std::string& profile) {
  static std::map<std::string, provider::Slot> examples;
  provider::Slot& slot = examples[profile];
  if (!slot.function) slot = provider::claim("model:" + profile + ",stepped", small_options());
  return slot;
}

void run_firmware(ConstBytes input) {
  Reader reader{input};
  const provider::Slot& example = example_of(profile_for(reader.take<u8>()));
  DeviceOptions options = small_options();
  options.log = [](LogLevel, std::string_view line) { require_printable(line); };
  accepts([&] {
    Device device = open(make_scripted_card(example, reader.take_all<Answer>()), options);
    exercise(device);
  });
}

Answer last_answer_of(model::Card& card) {
  using common::Hcr;
  using common::hcr;
  Image<Hcr> words;
  for (u32 at = 0; at < Hcr::size; at += sizeof(u32))
    store<u32>(&words.bytes[at], card.read_bar(Hcr::place.bar, Hcr::place.offset + at, sizeof(u32)));
  Answer answer{.opcode = static_cast<u16>(words.get(hcr.opcode)),
                .status = value_of(words.get(hcr.status)),
                .immediate = words.get(hcr.output)};
  card.dma_read(answer.immediate, answer.mailbox);  // which reads nothing if the output is no address
  answer.attribute = attribute_in(answer.opcode, answer.mailbox.data());
  return answer;
}

/// What a model last answered to each command, where that was more than success.
/// The command trace tells when each command has ended.
std::vector<Answer> record_answers(const std::string& profile) {
  DeviceOptions options = small_options();
  provider::Slot slot = provider::claim("model:" + profile + ",stepped,cable=recording-" + profile, options);
  std::vector<Answer> script;
  options.trace_commands = true;
  options.log = [&, model = slot.model](LogLevel level, std::string_view) {
    if (level != LogLevel::trace) return;
    Answer answer{};
    model::embedded::Control::of(*model).with_card([&](model::Card& card) { answer = last_answer_of(card); });
    std::erase_if(script, [&](const Answer& earlier) { return earlier.is_for(answer); });
    if (answer.immediate != 0 || answer.status != 0) script.push_back(answer);
  };
  {
    Device device = open(std::move(slot), options);
    exercise(device);
  }
  return script;
}

std::vector<Input> firmware_seeds() {
  std::vector<Input> inputs;
  for (u8 choice = 0; choice < profile_count(); ++choice) {
    const std::vector<Answer> script = record_answers(profile_for(choice));
    // It would throw if the script did not bring a card up, and fuzzing would then get nowhere.
    open(make_scripted_card(example_of(profile_for(choice)), script), small_options());
    Input& input = inputs.emplace_back(1, choice);
    for (const Answer& answer : script) append(input, answer);
  }
  return inputs;
}

}  // namespace

const Target firmware_target{"firmware", run_firmware, firmware_seeds};

}  // namespace barehca::fuzz
