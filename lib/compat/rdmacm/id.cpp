#include "lib/compat/rdmacm/id.hpp"

#include <bit>

#include "lib/compat/rdmacm/host.hpp"
#include "lib/compat/rdmacm/route.hpp"

namespace barehca::rdmacm {

Id::Id(Host& on, std::shared_ptr<Channel> events, rdma_port_space space, ibv_qp_type type, void* user)
    : rdma_cm_id{.context = user, .ps = space, .qp_type = type}, host{on} {
  move_to(std::move(events));
}

Transport Id::transport() const noexcept {
  if (is_datagram()) return Transport::ud;
  return qp_type == IBV_QPT_UC ? Transport::uc : Transport::rc;
}

void Id::attach() {
  if (verbs != nullptr) return;
  const Port& port = *host.port();
  route.addr.addr.ibaddr.sgid = std::bit_cast<ibv_gid>(port.gid());
  route.addr.addr.ibaddr.pkey = htobe16(port.pkey());
  port_num = port.number();
  verbs = host.context();
  if (pd == nullptr) pd = host.default_pd();
}

void Id::set_source(const Place& place) {
  source = place;
  route.addr.src_storage = place.stored(ps);
}

void Id::set_destination(const Place& place) {
  destination = place;
  route.addr.dst_storage = place.stored(ps);
}

void Id::set_peer(const Gid& gid) {
  peer = gid;
  route.addr.addr.ibaddr.dgid = std::bit_cast<ibv_gid>(gid);
}

void Id::set_path(const PathRecord& found) {
  path = found;
  set_peer(path.destination);
  shown_path = verbs_path(path);
  route.path_rec = &shown_path;
  route.num_paths = 1;
}

Event& Id::post(rdma_cm_event_type type, int status) {
  auto made = std::make_unique<Event>(*this, type, status);
  Event& posted = *made;
  queue->put(std::move(made));
  return posted;
}

void Id::move_to(std::shared_ptr<Channel> events) {
  const bool alone = events == nullptr;
  if (alone) events = host.create_channel();
  if (queue != nullptr) {
    const auto goes_along = [&](const Event& one) { return one.id == this || ours(one.id).listener == this; };
    for (auto& waiting : queue->withdraw(goes_along)) events->put(std::move(waiting));
    if (synchronous) host.forget(*queue);
  }
  for (Id* request : requests) {
    request->queue = events;
    request->channel = events.get();
  }
  synchronous = alone;
  channel = events.get();
  queue = std::move(events);
}

void Id::close() {
  while (!requests.empty()) host.remove(**requests.begin());
  if (listener != nullptr) std::exchange(listener, nullptr)->requests.erase(this);
  queue->withdraw([&](const Event& waiting) { return waiting.id == this; });
  host.bindings.unbind(*this);
  host.set_connection(*this, {});
  service = nullptr;
  joins.clear();
  stage = Stage::closed;
}

int control(rdma_cm_id* id, const std::function<void(Id&)>& action) noexcept {
  if (id == nullptr) return minus_one_if(errno = EINVAL);
  return minus_one_if(ours(id).host.control([&] {
    require(ours(id).stage != Stage::closed);
    action(ours(id));
  }));
}

int control_and_complete(rdma_cm_id* id, const std::function<void(Id&)>& action) {
  return control(id, action) == 0 ? complete(id) : -1;
}

int complete(rdma_cm_id* id) {
  if (!ours(id).synchronous) return 0;
  if (id->event != nullptr) rdma_ack_cm_event(std::exchange(id->event, nullptr));
  if (rdma_get_cm_event(id->channel, &id->event) != 0) return -1;
  const int status = id->event->status;
  if (status == 0) return 0;
  errno = status < 0 ? -status : ECONNREFUSED;  // a positive one is the peer's reason
  return -1;
}

int create_id(rdma_event_channel* channel, rdma_cm_id** id, void* context, rdma_port_space space,
              ibv_qp_type type) noexcept {
  Host* const host = pointer_from([] { return &Host::current(); });
  if (host == nullptr) return -1;
  return minus_one_if(host->control([&] {
    require(space == RDMA_PS_TCP || space == RDMA_PS_UDP || space == RDMA_PS_IB || space == RDMA_PS_IPOIB);
    require(type == IBV_QPT_RC || type == IBV_QPT_UC || type == IBV_QPT_UD, EOPNOTSUPP);
    *id = &host->add(std::make_shared<Id>(*host, host->share(channel), space, type, context));
  }));
}

}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

int rdma_create_id(rdma_event_channel* channel, rdma_cm_id** id, void* context, rdma_port_space ps) {
  return create_id(channel, id, context, ps,
                   ps == RDMA_PS_UDP || ps == RDMA_PS_IPOIB ? IBV_QPT_UD : IBV_QPT_RC);
}

int rdma_destroy_id(rdma_cm_id* id) {
  Host& host = ours(id).host;
  if (host.is_inherited()) return 0;
  if (id->event != nullptr) rdma_ack_cm_event(std::exchange(id->event, nullptr));
  return minus_one_if(host.control([&] {
    ours(id).close();
    host.wait_until_acknowledged(ours(id));
    host.remove(ours(id));
  }));
}

int rdma_migrate_id(rdma_cm_id* id, rdma_event_channel* channel) {
  if (ours(id).synchronous && channel == nullptr) return minus_one_if(errno = EINVAL);
  if (id->event != nullptr) rdma_ack_cm_event(std::exchange(id->event, nullptr));
  return control(id, [&](Id& moving) {
    moving.host.wait_until_acknowledged(moving);
    moving.move_to(moving.host.share(channel));
  });
}

__be16 rdma_get_src_port(rdma_cm_id* id) { return htobe16(ours(id).source.port); }
__be16 rdma_get_dst_port(rdma_cm_id* id) { return htobe16(ours(id).destination.port); }
