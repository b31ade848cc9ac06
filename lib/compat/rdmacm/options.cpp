// An id's options, and the extensions that no card here has.
#include <algorithm>
#include <cstring>
#include <span>

#include "lib/compat/rdmacm/host.hpp"
#include "lib/compat/rdmacm/resolving.hpp"
#include "lib/compat/rdmacm/route.hpp"

namespace barehca::rdmacm {
namespace {

template <class Value>
Value value_in(const void* option, std::size_t size) {
  require(option != nullptr && size == sizeof(Value));
  Value value{};
  std::memcpy(&value, option, size);
  return value;
}

void set_id_option(Id& id, int name, const void* option, std::size_t size) {
  constexpr std::uint8_t longest_ack_timeout = 31;
  switch (name) {
    case RDMA_OPTION_ID_TOS:
      // It would be a path query's QoS class, which the native API does not ask for.
      value_in<std::uint8_t>(option, size);
      return;
    case RDMA_OPTION_ID_REUSEADDR:
      require(id.stage != Stage::listening);
      id.reuses_address = value_in<int>(option, size) != 0;
      return;
    case RDMA_OPTION_ID_AFONLY:
      require(id.stage == Stage::idle || id.stage == Stage::bound);
      id.own_family_only = value_in<int>(option, size) != 0;
      return;
    case RDMA_OPTION_ID_ACK_TIMEOUT:
      require(id.qp_type == IBV_QPT_RC && value_in<std::uint8_t>(option, size) <= longest_ack_timeout);
      id.ack_timeout = value_in<std::uint8_t>(option, size);
      return;
    default:
      refuse(ENOSYS);
  }
}

/// It takes the place of rdma_resolve_route().
void set_path(Id& id, const void* option, std::size_t size) {
  constexpr std::uint32_t usable = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL;
  require(id.stage == Stage::address_resolved && option != nullptr && size % sizeof(ibv_path_data) == 0);
  const std::span paths{static_cast<const ibv_path_data*>(option), size / sizeof(ibv_path_data)};
  const auto found = std::ranges::find(paths, usable, &ibv_path_data::flags);
  require(found != paths.end());
  route_found(id, native_path(found->path, id.host.port()->info().lmc));
  id.peer_is_a_guess = false;
}

}  // namespace
}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

int rdma_set_option(rdma_cm_id* id, int level, int optname, void* optval, size_t optlen) {
  return control(id, [&](Id& changed) {
    if (level == RDMA_OPTION_ID) return set_id_option(changed, optname, optval, optlen);
    require(level == RDMA_OPTION_IB && optname == RDMA_OPTION_IB_PATH, ENOSYS);
    set_path(changed, optval, optlen);
  });
}

// Vendors' options for connections (ECE). No request or reply of ours carries any.
int rdma_set_local_ece(rdma_cm_id* id, ibv_ece* /*ece*/) {
  return control(id, [](Id&) { refuse(EOPNOTSUPP); });
}

int rdma_get_remote_ece(rdma_cm_id* id, ibv_ece* ece) {
  return control(id, [&](Id&) {
    require(ece != nullptr);
    *ece = {};
  });
}

int rdma_reject_ece(rdma_cm_id* id, const void* private_data, uint8_t private_data_len) {
  return rdma_reject(id, private_data, private_data_len);
}

// The real library's sockets reach into its own ids. With none made, its other socket calls are harmless.
int rsocket(int /*domain*/, int /*type*/, int /*protocol*/) { return minus_one_if(errno = EOPNOTSUPP); }
