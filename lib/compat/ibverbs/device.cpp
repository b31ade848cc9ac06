// Listing, opening and describing the device.
#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "lib/compat/ibverbs/card.hpp"
#include "lib/compat/ibverbs/operations.hpp"

namespace barehca::ibverbs {
namespace {

int as_int(std::uint64_t limit) { return static_cast<int>(std::min<std::uint64_t>(limit, INT_MAX)); }

unsigned capability_flags(const DeviceInfo& info) {
  const unsigned always = IBV_DEVICE_CURR_QP_STATE_MOD | IBV_DEVICE_PORT_ACTIVE_EVENT |
                          IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN;
  return has(info.capabilities, Capability::path_migration) ? always | IBV_DEVICE_AUTO_PATH_MIG : always;
}

/// libibverbs has one limit for both queues of every transport, so it is the least of them.
int least(const Limits& limits, std::uint32_t QpSizes::*send, std::uint32_t QpSizes::*receive) {
  return as_int(std::min({limits.rc.sizes.*send, limits.rc.sizes.*receive, limits.uc.sizes.*send,
                          limits.uc.sizes.*receive, limits.ud.sizes.*send, limits.ud.sizes.*receive}));
}

ibv_device_attr attributes_of(const DeviceInfo& info) {
  constexpr std::uint32_t mellanox_oui = 0x0002c9;
  constexpr std::uint64_t pages_from_4_kib = 0xfffff000;
  const Limits& limits = info.limits;
  const int max_sge = least(limits, &QpSizes::gather, &QpSizes::scatter);
  ibv_device_attr attributes{
      .node_guid = htobe64(value_of(info.node_guid)),
      .sys_image_guid = htobe64(value_of(info.system_image_guid)),
      .max_mr_size = UINT64_MAX,
      .page_size_cap = pages_from_4_kib,
      .vendor_id = mellanox_oui,
      .vendor_part_id = info.device_id,
      .hw_ver = info.hardware_version,
      .max_qp = as_int(limits.queue_pairs),
      .max_qp_wr = least(limits, &QpSizes::send_depth, &QpSizes::receive_depth),
      .device_cap_flags = capability_flags(info),
      .max_sge = max_sge,
      .max_sge_rd = std::min(max_sge, as_int(limits.rc.read_scatter)),
      .max_cq = as_int(limits.completion_queues),
      .max_cqe = as_int(limits.cq_depth),
      .max_mr = as_int(limits.regions),
      .max_pd = as_int(limits.protection_domains),
      .max_qp_rd_atom = as_int(limits.responder_depth),
      .max_res_rd_atom = as_int(std::uint64_t{limits.responder_depth} * limits.queue_pairs),
      .max_qp_init_rd_atom = as_int(limits.initiator_depth),
      .atomic_cap = has(info.capabilities, Capability::atomics) ? IBV_ATOMIC_HCA : IBV_ATOMIC_NONE,
      .max_mcast_grp = as_int(limits.multicast_groups),
      .max_mcast_qp_attach = as_int(limits.multicast_members),
      .max_total_mcast_qp_attach = as_int(std::uint64_t{limits.multicast_groups} * limits.multicast_members),
      .max_ah = INT_MAX,
      .max_srq = as_int(limits.shared_receive_queues),
      .max_srq_wr = as_int(limits.srq_depth),
      .max_srq_sge = as_int(limits.srq_scatter),
      .max_pkeys = static_cast<std::uint16_t>(limits.pkeys),
      .local_ca_ack_delay = info.ack_delay,
      .phys_port_cnt = info.ports,
  };
  info.firmware.copy(attributes.fw_ver, sizeof attributes.fw_ver - 1);
  return attributes;
}

int query_device_ex(ibv_context* context, const ibv_query_device_ex_input* input, ibv_device_attr_ex* into,
                    size_t size) noexcept {
  if ((input != nullptr && input->comp_mask != 0) || size < sizeof into->orig_attr) return errno = EINVAL;
  const DeviceInfo& info = ours(context).card.info();
  copy_sized(into, size,
             ibv_device_attr_ex{.orig_attr = attributes_of(info), .phys_port_cnt_ex = info.ports});
  return 0;
}

/// The header answers EOPNOTSUPP for each operation that is left null.
void fill_context(Context& made) {
  made.sz = sizeof(verbs_context);
  made.query_port = query_port;
  made.create_qp_ex = create_qp_ex;
  made.query_device_ex = query_device_ex;
  made.context = {
      .device = made.card.listed(),
      .ops = {.poll_cq = poll_cq,
              .req_notify_cq = req_notify_cq,
              .post_srq_recv = post_srq_recv,
              .post_send = post_send,
              .post_recv = post_recv},
      .cmd_fd = -1,
      .async_fd = made.mailbox->descriptor(),
      .num_comp_vectors = 1,
      .abi_compat = __VERBS_ABI_IS_EXTENDED,
  };
  made.card.events().watch(made);
}

std::string read_attribute(const char* folder, const std::string& file, std::size_t most) {
  if (const Card* const card = Card::at(folder)) {
    require(file == "board_id" || file == "fw_ver", ENOENT);
    return file == "board_id" ? card->info().board_id : card->info().firmware;
  }
  const Descriptor source{open((folder + ("/" + file)).c_str(), O_RDONLY | O_CLOEXEC)};
  std::string text(most, '\0');
  const ssize_t length = source ? read(source.get(), text.data(), text.size()) : -1;
  if (length < 0) refuse(errno);
  text.resize(static_cast<std::size_t>(length));
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace
}  // namespace barehca::ibverbs

using namespace barehca::ibverbs;

// A card that cannot be opened is left out, as libibverbs leaves out one that it has no driver for.
ibv_device** ibv_get_device_list(int* num_devices) {
  ibv_device* const device = pointer_from([] { return Card::chosen().listed(); });
  if (num_devices != nullptr) *num_devices = device != nullptr ? 1 : 0;
  return pointer_from([&] { return new ibv_device* [2] { device, nullptr }; });
}

void ibv_free_device_list(ibv_device** list) { delete[] list; }

const char* ibv_get_device_name(ibv_device* device) { return device->name; }

__be64 ibv_get_device_guid(ibv_device* device) {
  return htobe64(value_of(Card::of(device).info().node_guid));
}

// It is the kernel's index, and -1 means that there is none.
int ibv_get_device_index(ibv_device* /*device*/) { return -1; }

ibv_context* ibv_open_device(ibv_device* device) {
  // By name, so that a child of fork() gets a card of its own from its parent's list.
  Card* const card = pointer_from([&] { return &Card::named(Card::of(device).name()); });
  if (card == nullptr || card->control([&] { card->start(); }) != 0) return nullptr;
  Context* const made = card->create<Context>(*card, fill_context);
  return made != nullptr ? &made->context : nullptr;
}

int ibv_close_device(ibv_context* context) { return minus_one_if(ours(context).card.close(ours(context))); }

int ibv_query_device(ibv_context* context, ibv_device_attr* device_attr) {
  *device_attr = attributes_of(ours(context).card.info());
  return 0;
}

int ibv_read_sysfs_file(const char* dir, const char* file, char* buf, size_t size) {
  int length = -1;
  error_of([&] {
    const std::string text = read_attribute(dir, file, size);
    require(text.size() < size, EOVERFLOW);
    length = std::snprintf(buf, size, "%s", text.c_str());
  });
  return length;
}

// Registered pages stay with the parent without any preparation.
int ibv_fork_init() { return 0; }
ibv_fork_status ibv_is_fork_initialized() { return IBV_FORK_UNNEEDED; }
