// Both ends of librdmacm connections in one process. The tests are linked with the drop-ins alone.
#pragma once

#include <gtest/gtest.h>
#include <rdma/rdma_cma.h>

#include <string>
#include <vector>

#include "tests/outside/verbs_support.hpp"

namespace outside {

/// The errno value of a call that fails with -1, or 0.
inline int error_from(int result) { return result == 0 ? 0 : errno; }

/// Throws if a call that prepares a test fails.
void must(int result);

struct Address {
  explicit Address(const char* ip, std::uint16_t port = 0);
  [[nodiscard]] sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  sockaddr_storage storage{};
};

/// A copy of an event that has been acknowledged.
struct Heard : rdma_cm_event {
  std::string data;  ///< Its private data, up to the first zero.
};

/// Throws unless the next event is of that type.
Heard expect(rdma_event_channel* channel, rdma_cm_event_type type);

struct Pair {
  rdma_cm_id* client = nullptr;
  rdma_cm_id* server = nullptr;
  Heard request, reply;
};

/// Destroys the ids that it made or was given.
class Fixture : public testing::Test {
 protected:
  ~Fixture() override;

  rdma_cm_id* keep(rdma_cm_id* id) { return ids_.emplace_back(id); }
  void destroy(rdma_cm_id* id);

  rdma_cm_id* make_id(rdma_event_channel* channel, rdma_port_space space = RDMA_PS_TCP);
  static void make_qp(rdma_cm_id* id);

  /// On a free port of every address.
  rdma_cm_id* make_listener(rdma_port_space space = RDMA_PS_TCP, int backlog = 0);

  /// With its route to that port of 127.0.0.1.
  rdma_cm_id* resolved(std::uint16_t port, rdma_port_space space = RDMA_PS_TCP);
  rdma_cm_id* resolved(rdma_cm_id* listener) { return resolved(port_of(listener), listener->ps); }

  /// Both have a queue pair, and the server has yet to answer.
  Pair requested(rdma_conn_param* asked);
  Pair connected(rdma_conn_param* asked = nullptr, rdma_conn_param* granted = nullptr);

  static std::uint16_t port_of(rdma_cm_id* id) { return be16toh(rdma_get_src_port(id)); }

  rdma_event_channel* clients = rdma_create_event_channel();
  rdma_event_channel* servers = rdma_create_event_channel();

 private:
  std::vector<rdma_cm_id*> ids_;
};

}  // namespace outside
