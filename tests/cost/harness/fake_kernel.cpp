#include "tests/cost/harness/fake_kernel.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/netlink.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <fstream>

namespace barehca::cost {
namespace {

constexpr const char* node_path = "/dev/infiniband/uverbs0";
constexpr unsigned node_major = 231, node_minor = 192;
constexpr off_t doorbell_bytes = 8192;

// Plain data, since the functions at the end of this file can be called before any constructor has run.
FakeCard* card_being_opened = nullptr;
std::array<FakeCard*, 1024> cards_by_descriptor{};

FakeCard* card_of(int descriptor) {
  const auto index = static_cast<std::size_t>(descriptor);
  return index < cards_by_descriptor.size() ? cards_by_descriptor[index] : nullptr;
}

bool is_node(const char* path) { return card_being_opened != nullptr && std::strcmp(path, node_path) == 0; }

int refuse(int error) {
  errno = error;
  return -1;
}

int describe_node(struct stat* status) {
  *status = {};
  status->st_mode = S_IFCHR | S_IRUSR | S_IWUSR;
  status->st_rdev = makedev(node_major, node_minor);
  return 0;
}

/// The provider maps its doorbell page from this descriptor. The tracer knows the page by its name.
int open_node() {
  const int descriptor = memfd_create("peer-doorbell", MFD_CLOEXEC);
  if (descriptor < 0 || ftruncate(descriptor, doorbell_bytes) != 0) return -1;
  cards_by_descriptor.at(static_cast<std::size_t>(descriptor)) = card_being_opened;
  return descriptor;
}

/// The reply of a command that has one. Its address starts the command's body.
template <class Reply>
Reply& reply_to(const ib_uverbs_cmd_hdr& header) {
  void* const reply = reinterpret_cast<void*>(tail_of<u64>(header));
  std::memset(reply, 0, header.out_words * sizeof(u32));
  return *static_cast<Reply*>(reply);
}

void register_memory(FakeCard& card, const ib_uverbs_reg_mr& command, ib_uverbs_reg_mr_resp& reply) {
  reply.lkey = reply.rkey = static_cast<u32>(card.regions.size());
  card.regions.emplace_back(reinterpret_cast<u8*>(command.start), command.length);
}

/// Providers take the depths in the reply as their rings' masks.
void create_qp(FakeCard& card, const ib_uverbs_create_qp& command, ib_uverbs_create_qp_resp& reply) {
  reply.qpn = FakeCard::qpn;
  reply.max_send_wr = std::bit_ceil(command.max_send_wr);
  reply.max_recv_wr = std::bit_ceil(command.max_recv_wr);
  reply.max_send_sge = command.max_send_sge;
  reply.max_recv_sge = command.max_recv_sge;
  reply.max_inline_data = command.max_inline_data;
  card.create_qp(command, reply);
}

bool answer(FakeCard& card, const ib_uverbs_cmd_hdr& header) {
  switch (header.command) {
    case IB_USER_VERBS_CMD_GET_CONTEXT: {
      auto& reply = reply_to<ib_uverbs_get_context_resp>(header);
      reply.async_fd = static_cast<u32>(eventfd(0, EFD_CLOEXEC));
      reply.num_comp_vectors = 1;
      card.get_context(reply);
      return true;
    }
    case IB_USER_VERBS_CMD_QUERY_DEVICE:  // limits of zero leave libmlx4 to its own
      reply_to<ib_uverbs_query_device_resp>(header);
      return true;
    case IB_USER_VERBS_CMD_QUERY_PORT:
      reply_to<ib_uverbs_query_port_resp>(header).link_layer = IBV_LINK_LAYER_INFINIBAND;
      return true;
    case IB_USER_VERBS_CMD_ALLOC_PD:
      reply_to<ib_uverbs_alloc_pd_resp>(header);
      return true;
    case IB_USER_VERBS_CMD_REG_MR:
      register_memory(card, tail_of<ib_uverbs_reg_mr>(header), reply_to<ib_uverbs_reg_mr_resp>(header));
      return true;
    case IB_USER_VERBS_CMD_CREATE_CQ:
      reply_to<ib_uverbs_create_cq_resp>(header).cqe = tail_of<ib_uverbs_create_cq>(header).cqe;
      card.create_cq(tail_of<ib_uverbs_create_cq>(header));
      return true;
    case IB_USER_VERBS_CMD_CREATE_SRQ:
      reply_to<ib_uverbs_create_srq_resp>(header);
      card.create_srq(tail_of<ib_uverbs_create_srq>(header));
      return true;
    case IB_USER_VERBS_CMD_CREATE_QP:
      create_qp(card, tail_of<ib_uverbs_create_qp>(header), reply_to<ib_uverbs_create_qp_resp>(header));
      return true;
    case IB_USER_VERBS_CMD_MODIFY_QP:
      return true;
    default:
      return false;
  }
}

/// Makes libibverbs' view of sysfs hold that one card.
void plug_in(const FakeCard::Identity& identity) {
  static const TemporaryFolder sysfs;
  setenv("SYSFS_PATH", sysfs.path().c_str(), 1);
  const auto put = [&](const std::string& name, const auto& value) {
    const auto path = sysfs.path() / "class" / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream{path} << value << '\n';
  };
  put("infiniband_verbs/abi_version", IB_USER_VERBS_ABI_VERSION);
  put("infiniband_verbs/uverbs0/ibdev", identity.name);
  put("infiniband_verbs/uverbs0/abi_version", identity.abi_version);
  put("infiniband_verbs/uverbs0/dev", fmt::format("{}:{}", node_major, node_minor));
  put("infiniband/" + identity.name + "/node_type", "1: CA");
  put("infiniband/" + identity.name + "/device/modalias",
      fmt::format("pci:v000015B3d{:08X}sv000015B3sd00000000bc0Csc06i00", identity.pci_device_id));
}

}  // namespace

ibv_context* open_fake_device(FakeCard& card) {
  plug_in(card.identity());
  card_being_opened = &card;
  ibv_device** const devices = ibv_get_device_list(nullptr);
  require(devices != nullptr && devices[0] != nullptr,
          "libibverbs to have a provider; install ibverbs-providers");
  ibv_context* const context = ibv_open_device(devices[0]);
  ibv_free_device_list(devices);
  card_being_opened = nullptr;
  require(context != nullptr, "libibverbs to open the fake device");
  return context;
}

// These take the place of the C library's. Whatever is not about the fake device goes to the real kernel.
// Their symbols are named outright, as the headers rename some with large-file support.
namespace interposed {

int socket(int domain, int type, int protocol) asm("socket");
int stat(const char* path, struct stat* status) asm("stat");
int fstat(int descriptor, struct stat* status) asm("fstat");
int open(const char* path, int flags, mode_t mode) asm("open");
int ioctl(int descriptor, unsigned long request, void* argument) asm("ioctl");
ssize_t write(int descriptor, const void* data, std::size_t bytes) asm("write");

/// libibverbs reads sysfs only if it cannot ask over netlink.
int socket(int domain, int type, int protocol) {
  if (domain == AF_NETLINK && protocol == NETLINK_RDMA) return refuse(EPROTONOSUPPORT);
  return static_cast<int>(syscall(SYS_socket, domain, type, protocol));
}

int stat(const char* path, struct stat* status) {
  return is_node(path) ? describe_node(status) : fstatat(AT_FDCWD, path, status, 0);
}

int fstat(int descriptor, struct stat* status) {
  return card_of(descriptor) != nullptr ? describe_node(status)
                                        : fstatat(descriptor, "", status, AT_EMPTY_PATH);
}

int open(const char* path, int flags, mode_t mode) {
  return is_node(path) ? open_node() : openat(AT_FDCWD, path, flags, mode);
}

/// Exactly this error makes libibverbs send its commands by write().
int ioctl(int descriptor, unsigned long request, void* argument) {
  if (card_of(descriptor) != nullptr) return refuse(ENOTTY);
  return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
}

ssize_t write(int descriptor, const void* data, std::size_t bytes) {
  FakeCard* const card = card_of(descriptor);
  if (card == nullptr) return syscall(SYS_write, descriptor, data, bytes);
  return answer(*card, *static_cast<const ib_uverbs_cmd_hdr*>(data)) ? static_cast<ssize_t>(bytes)
                                                                     : refuse(EOPNOTSUPP);
}

}  // namespace interposed
}  // namespace barehca::cost
