#include "tests/fuzz/neighbour.hpp"

#include <map>

namespace barehca::fuzz {
namespace {

using namespace std::chrono_literals;
namespace mad = wire::mad;
using mad::header;

/// The server may go on asking for as long as it is answered.
constexpr u32 most_answers = 200;

bool is_management(const wire::Packet& packet) {
  return packet.bth.destination_qpn <= 1 && packet.payload.size() == mad::Header::size;
}

bool is_usable(const torture::Testbed& bed) {
  const PortInfo client = bed.client.port(1).info();
  const PortInfo server = bed.server.port(1).info();
  return client.state == PortState::active && server.state == PortState::active &&
         client.sm_lid == server.sm_lid && client.mtu == server.mtu && bed.server.port(1).pkey() == 0xffff;
}

}  // namespace

Line Line::of(const wire::Packet& packet) {
  const bool response = mad::is_response(header.method.read(packet.payload.data()));
  return {.flags = response ? u8{is_answer} : u8{},
          .source_lid = packet.lrh.slid,
          .pkey = packet.bth.pkey,
          .mad = load<decltype(mad)>(packet.payload.data())};
}

Neighbour::Neighbour(torture::Testbed& bed, std::vector<Line> script)
    : bed_{bed},
      script_{std::move(script)},
      server_lid_{value_of(bed.server.port(1).info().lid)},
      server_gid_{bed.server.port(1).gid()},
      answers_left_{most_answers} {
  bed.to_server.admits = [](const wire::Packet&) { return false; };
  bed.to_client.admits = [this](const wire::Packet& packet) {
    if (is_management(packet) && !mad::is_response(header.method.read(packet.payload.data()))) answer(packet);
    return false;
  };
}

Neighbour::~Neighbour() { bed_.to_server.admits = bed_.to_client.admits = nullptr; }

void Neighbour::speak() {
  for (const Line& line : script_) {
    if ((line.flags & Line::is_answer) != 0) continue;
    send(line);
    listen((line.flags & Line::then_a_pause) != 0 ? 300ms : 0ms);
  }
}

// Time passes in long steps while nothing is said.
void Neighbour::listen(Timeout duration) {
  constexpr Timeout short_step = 50us;
  constexpr Timeout long_step = 60ms;
  for (Timeout passed{};; passed += long_step) {
    u32 before = 0;
    do {
      before = answers_left_;
      bed_.run_cards(short_step);
      bed_.server.progress();
      bed_.run_cards(short_step);
    } while (answers_left_ != before);
    if (passed >= duration) return;
    bed_.run_cards(long_step);
  }
}

void Neighbour::send(const Line& line) {
  const auto has = [&](Line::Flag flag) { return (line.flags & flag) != 0; };
  const mad::Class kind = header.management_class.read(line.mad.data());
  const bool on_qp0 = mad::is_subnet_management(kind) != has(Line::on_the_other_qp);
  const u32 qpn = on_qp0 ? 0 : 1;
  wire::Headers headers{
      .lrh = {.virtual_lane = on_qp0 ? wire::management_lane : u8{0},
              .service_level = static_cast<u8>(line.service_level % 16),
              .dlid = kind == mad::Class::directed_route ? value_of(mad::permissive_lid) : server_lid_,
              .slid = line.source_lid},
      .bth = {.transport = wire::Transport::ud, .pkey = line.pkey, .destination_qpn = qpn},
      .deth = {mad::general_services_qkey, qpn}};
  if (has(Line::with_grh)) headers.grh = wire::Grh{.dgid = server_gid_};
  bed_.to_server.inject(headers,
                        ConstBytes{line.mad}.first(line.mad.size() / (has(Line::cut_short) ? 2 : 1)));
}

// The lines for one attribute take turns.
void Neighbour::answer(const wire::Packet& request) {
  const u8* const asked = request.payload.data();
  const int wanted = Line::is_answer | (header.hop_count.read(asked) > 1 ? Line::from_beyond : 0);
  for (std::size_t tried = 0; tried < script_.size() && answers_left_ > 0; ++tried) {
    Line line = script_[next_line_++ % script_.size()];
    if ((line.flags & (Line::is_answer | Line::from_beyond)) != wanted ||
        header.attribute.read(line.mad.data()) != header.attribute.read(asked)) {
      continue;
    }
    header.transaction.write(line.mad.data(), header.transaction.read(asked));
    --answers_left_;
    return send(line);
  }
}

std::vector<Line> overhear(torture::Tap& tap, const std::function<void()>& action) {
  std::vector<Line> lines;
  tap.admits = [&](const wire::Packet& packet) {
    if (is_management(packet)) lines.push_back(Line::of(packet));
    return true;
  };
  action();
  tap.admits = nullptr;
  return lines;
}

torture::Testbed& testbed_for(u8 choice) {
  static std::map<std::string, std::optional<torture::Testbed>> beds;
  std::optional<torture::Testbed>& bed = beds[profile_for(choice)];
  if (bed && !is_usable(*bed)) {
    bed->replug();
    // A subnet manager has the power to switch a port off, or to lock it with an M_Key.
    if (!accepts([&] { bed->wait_active(); }) || !is_usable(*bed)) bed.reset();
  }
  if (!bed) bed.emplace(profile_for(choice));
  return *bed;
}

void require_unharmed(torture::Testbed& bed) {
  while (const auto event = bed.server.next_event())
    require(event->kind != EventKind::device_fatal, "no packet stops the card");
  require_no_broken_rule(*bed.model);
}

}  // namespace barehca::fuzz
