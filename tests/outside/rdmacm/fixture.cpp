#include "tests/outside/rdmacm/fixture.hpp"

#include <arpa/inet.h>

#include <cstring>
#include <system_error>

namespace outside {

void must(int result) {
  if (result != 0) throw std::system_error{errno, std::generic_category()};
}

Address::Address(const char* ip, std::uint16_t port) {
  sockaddr_in v4{AF_INET, htobe16(port)};
  sockaddr_in6 v6{AF_INET6, htobe16(port)};
  if (inet_pton(AF_INET, ip, &v4.sin_addr) == 1) std::memcpy(&storage, &v4, sizeof v4);
  if (inet_pton(AF_INET6, ip, &v6.sin6_addr) == 1) std::memcpy(&storage, &v6, sizeof v6);
}

Heard expect(rdma_event_channel* channel, rdma_cm_event_type type) {
  if (!becomes_readable(channel->fd)) throw std::runtime_error{std::string{"no "} + rdma_event_str(type)};
  rdma_cm_event* event = nullptr;
  must(rdma_get_cm_event(channel, &event));
  Heard heard{*event};
  if (const rdma_conn_param& terms = event->param.conn; terms.private_data_len != 0) {
    const auto* const text = static_cast<const char*>(terms.private_data);
    heard.data.assign(text, strnlen(text, terms.private_data_len));
  }
  must(rdma_ack_cm_event(event));
  if (heard.event == type) return heard;
  throw std::runtime_error{std::string{rdma_event_str(heard.event)} + " with status " +
                           std::to_string(heard.status) + " in place of " + rdma_event_str(type)};
}

Fixture::~Fixture() {
  while (!ids_.empty()) destroy(ids_.back());
  rdma_destroy_event_channel(clients);
  rdma_destroy_event_channel(servers);
}

void Fixture::destroy(rdma_cm_id* id) {
  std::erase(ids_, id);
  if (id->qp != nullptr) rdma_destroy_qp(id);
  EXPECT_EQ(rdma_destroy_id(id), 0);
}

rdma_cm_id* Fixture::make_id(rdma_event_channel* channel, rdma_port_space space) {
  rdma_cm_id* id = nullptr;
  must(rdma_create_id(channel, &id, this, space));
  return keep(id);
}

void Fixture::make_qp(rdma_cm_id* id) {
  ibv_qp_init_attr wanted{.cap = {32, 32, 1, 1}, .qp_type = id->qp_type, .sq_sig_all = 1};
  must(rdma_create_qp(id, nullptr, &wanted));
}

rdma_cm_id* Fixture::make_listener(rdma_port_space space, int backlog) {
  rdma_cm_id* const id = make_id(servers, space);
  must(rdma_listen(id, backlog));
  return id;
}

rdma_cm_id* Fixture::resolved(std::uint16_t port, rdma_port_space space) {
  rdma_cm_id* const id = make_id(clients, space);
  must(rdma_resolve_addr(id, nullptr, Address{"127.0.0.1", port}.get(), patience_ms));
  expect(clients, RDMA_CM_EVENT_ADDR_RESOLVED);
  must(rdma_resolve_route(id, patience_ms));
  expect(clients, RDMA_CM_EVENT_ROUTE_RESOLVED);
  return id;
}

Pair Fixture::requested(rdma_conn_param* asked) {
  Pair pair{.client = resolved(make_listener())};
  make_qp(pair.client);
  must(rdma_connect(pair.client, asked));
  pair.request = expect(servers, RDMA_CM_EVENT_CONNECT_REQUEST);
  pair.server = keep(pair.request.id);
  make_qp(pair.server);
  return pair;
}

Pair Fixture::connected(rdma_conn_param* asked, rdma_conn_param* granted) {
  Pair pair = requested(asked);
  must(rdma_accept(pair.server, granted));
  pair.reply = expect(clients, RDMA_CM_EVENT_ESTABLISHED);
  expect(servers, RDMA_CM_EVENT_ESTABLISHED);
  return pair;
}

}  // namespace outside
