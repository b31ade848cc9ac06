#include "lib/agent/mad_queue.hpp"

namespace barehca::agent {
namespace {

// A queue's slots are its receive buffers and then its send buffers.
constexpr u32 receive_depth = 256;
constexpr u32 send_depth = 64;
constexpr u32 slots_per_queue = receive_depth + send_depth;
constexpr u32 slot_size = 384;
constexpr u32 mad_size = mad::Header::size;
constexpr u32 receive_size = wire::grh_size + mad_size;
static_assert(wire::lrh_size + wire::grh_size + wire::bth_size + wire::deth_size + mad_size <= slot_size);

constexpr std::size_t most_waiting = 1024;
constexpr u32 psn_mask = 0xffffff;

struct GrhStart {
  static constexpr u32 size = 4;
  Field<GrhStart, u8> traffic_class{"traffic_class", 0, 27, 20};
  Field<GrhStart> flow_label{"flow_label", 0, 19, 0};
};

wire::Grh reverse_grh(const u8* arrived) {
  constexpr GrhStart field;
  constexpr u32 source_offset = 8;
  constexpr u32 destination_offset = 24;
  constexpr u8 any_distance = 0xff;
  return {
      .traffic_class = field.traffic_class.read(arrived),
      .flow_label = field.flow_label.read(arrived),
      .hop_limit = any_distance,
      .sgid = load<Gid>(arrived + destination_offset),
      .dgid = load<Gid>(arrived + source_offset),
  };
}

}  // namespace

QueueResources::QueueResources(provider::Adapter& adapter, memory::DmaSpace& dma, u32 queues)
    : buffer{dma.allocate(u64{queues} * slots_per_queue * slot_size)},
      pd{adapter.create_pd()},
      region{adapter.create_region(*pd, {.iova = buffer->iova(),
                                         .page_shift = log2_up(memory::page_size),
                                         .address = reinterpret_cast<std::uintptr_t>(buffer->data()),
                                         .bytes = buffer->size(),
                                         .access = Access::local_write})},
      cq{adapter.create_cq(queues * slots_per_queue)} {}

MadQueue::MadQueue(provider::Adapter& adapter, QueueResources& resources, u32 index, u8 port,
                   provider::QpKind kind)
    : resources_{resources},
      index_{index},
      port_{port},
      kind_{kind},
      qp_{adapter.create_qp({.kind = kind,
                             .pd = *resources.pd,
                             .send_cq = *resources.cq,
                             .receive_cq = *resources.cq,
                             .sizes = {.send_depth = send_depth, .receive_depth = receive_depth},
                             .port = port})} {
  start();
}

u32 MadQueue::index_of(const Completion& completion) {
  return static_cast<u32>(completion.id / slots_per_queue);
}

bool MadQueue::send(const Mad& packet, const Route& route, Lid port_lid, u16 pkey) {
  if (waiting_.size() == most_waiting) return false;
  waiting_.push_back({packet, route, port_lid, pkey});
  post_waiting();
  return true;
}

void MadQueue::finish_send() {
  ++sends_finished_;
  post_waiting();
}

void MadQueue::post_waiting() {
  for (; !stopped_ && !waiting_.empty() && sends_posted_ - sends_finished_ < send_depth;
       waiting_.pop_front()) {
    post_send(waiting_.front());
  }
}

void MadQueue::post_send(const Outgoing& outgoing) {
  const auto& [packet, route, port_lid, pkey] = outgoing;
  const u16 source =
      route.lid == mad::permissive_lid ? value_of(mad::permissive_lid) : value_of(port_lid) | route.path_bits;
  const wire::Headers headers{
      .lrh = {.virtual_lane = is_qp0() ? wire::management_lane : u8{0},
              .service_level = route.service_level,
              .dlid = value_of(route.lid),
              .slid = source},
      .grh = route.grh,
      .bth = {.transport = wire::Transport::ud,
              .pkey = pkey,
              .destination_qpn = value_of(route.qpn),
              .psn = sends_posted_ & psn_mask},
      .deth = {.qkey = is_qp0() ? 0 : mad::general_services_qkey, .source_qpn = is_qp0() ? 0U : 1U},
  };
  std::array<u8, wire::max_packet_size> scratch;
  const Bytes payload = wire::write_headers(scratch, headers, mad_size);
  const auto header_size = static_cast<u32>(payload.data() - scratch.data());

  const u32 slot = receive_depth + sends_posted_ % send_depth;
  packet.copy_to(bytes_of(slot));
  std::memcpy(bytes_of(slot) + mad_size, scratch.data(), header_size);
  const Posted posted = qp_->post_packet({.id = id_of(slot),
                                          .headers = slice_of(slot, mad_size, header_size),
                                          .payload = slice_of(slot, 0, mad_size),
                                          .destination = route.lid,
                                          .service_level = route.service_level});
  sends_posted_ += posted.count;
}

std::optional<Arrival> MadQueue::finish_receive(const Completion& completion) {
  constexpr u32 pkey_index_shift = 16;
  const auto slot = static_cast<u32>(completion.id % slots_per_queue);
  const u8* bytes = bytes_of(slot);
  Arrival arrival{
      .packet = Mad::from(bytes + wire::grh_size),
      .sender = {.port = port_,
                 .lid = completion.source_lid,
                 .qpn = completion.source_qpn,
                 .service_level = completion.service_level,
                 .path_bits = completion.path_bits,
                 .pkey_index = static_cast<u16>(is_qp0() ? 0 : completion.immediate >> pkey_index_shift)},
      .grh = load<decltype(Arrival::grh)>(bytes),
  };
  if (has(completion.flags, CompletionFlags::with_grh)) arrival.sender.grh = reverse_grh(bytes);
  post_receive(slot);
  if (completion.bytes != receive_size) return std::nullopt;
  return arrival;
}

void MadQueue::restart() {
  stopped_ = true;
  qp_->modify(QpState::error, QpState::reset, {});
  sends_finished_ = sends_posted_;
  start();
  stopped_ = false;
  post_waiting();
}

void MadQueue::start() {
  qp_->modify(QpState::reset, QpState::init,
              {.port = port_, .pkey_index = 0, .qkey = is_qp0() ? 0 : mad::general_services_qkey});
  for (u32 slot = 0; slot < receive_depth; ++slot) post_receive(slot);
  qp_->modify(QpState::init, QpState::ready_to_receive, {});
  qp_->modify(QpState::ready_to_receive, QpState::ready_to_send, {.send_psn = 0});
}

void MadQueue::post_receive(u32 slot) {
  const Receive receive{.id = id_of(slot), .into = slice_of(slot, 0, receive_size)};
  [[maybe_unused]] const Posted posted = detail::post_one(qp_->receive_queue(), &receive);
  assert(posted);  // the queue has room for every slot
}

u8* MadQueue::bytes_of(u32 slot) const { return resources_.buffer->data() + id_of(slot) * slot_size; }

Slice MadQueue::slice_of(u32 slot, u32 offset, u32 length) const {
  return {reinterpret_cast<std::uintptr_t>(bytes_of(slot) + offset), length, resources_.region->key()};
}

u64 MadQueue::id_of(u32 slot) const { return u64{index_} * slots_per_queue + slot; }

}  // namespace barehca::agent
