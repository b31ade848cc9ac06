// Opening ports and registering agents.
#include "lib/compat/umad/ports.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "lib/compat/umad/card.hpp"
#include "lib/compat/umad/umad.hpp"

namespace barehca::umad {
namespace {

using barehca_private::Channel;
using barehca_private::Registration;

constexpr std::uint32_t openfabrics_oui = 0x001405;
constexpr int first_oui_class = 0x30, last_oui_class = 0x4f;
constexpr std::size_t mask_words = 2;
static_assert(sizeof(long) == sizeof(std::uint64_t), "both kinds of method mask are two words");

struct OpenPorts {
  std::mutex mutex;
  std::map<int, std::shared_ptr<Channel>> channels;
};

/// Never destroyed, since other threads may go on calling during the exit.
OpenPorts& open_ports() {
  static auto& only = *new OpenPorts;
  return only;
}

int add_agent(int port_id, const umad_reg_attr& wanted) {
  constexpr std::size_t word_bits = 64;
  constexpr std::uint32_t largest_oui = 0xffffff;
  require(wanted.rmpp_version <= 1 && wanted.oui <= largest_oui);
  Registration registration{
      .management_class = wanted.mgmt_class,
      .class_version = wanted.mgmt_class_version,
      .oui = wanted.oui,
      .whole_messages = wanted.rmpp_version != 0 && (wanted.flags & UMAD_USER_RMPP) == 0};
  registration.methods = wanted.method_mask[1];
  registration.methods <<= word_bits;
  registration.methods |= wanted.method_mask[0];
  return static_cast<int>(channel_of(port_id)->add_agent(registration));
}

/// For the two older calls, which report every refusal of an open port as EPERM.
int add_agent_with_mask(int port_id, umad_reg_attr wanted, const long* method_mask) {
  if (const int error = error_of([&] { channel_of(port_id); })) return -error;
  if (method_mask != nullptr) std::copy_n(method_mask, mask_words, std::begin(wanted.method_mask));
  const int agent = result_of([&] { return add_agent(port_id, wanted); });
  return agent >= 0 ? agent : -EPERM;
}

}  // namespace

std::shared_ptr<Channel> channel_of(int port_id) {
  const std::scoped_lock lock{open_ports().mutex};
  const auto found = open_ports().channels.find(port_id);
  require(found != open_ports().channels.end());
  return found->second;
}

}  // namespace barehca::umad

using namespace barehca::umad;

int umad_open_port(const char* ca_name, int portnum) {
  return result_of([&] {
    std::shared_ptr<Channel> channel;
    with_card(ca_name, [&](const barehca::Device& device) {
      channel = std::make_shared<Channel>(device, chosen_port(device, portnum, EINVAL));
    });
    const std::scoped_lock lock{open_ports().mutex};
    open_ports().channels[channel->descriptor()] = channel;
    return channel->descriptor();
  });
}

int umad_close_port(int portid) {
  return -error_of([&] {
    const std::shared_ptr<Channel> closing = channel_of(portid);  // so that it is destroyed outside the lock
    const std::scoped_lock lock{open_ports().mutex};
    open_ports().channels.erase(portid);
  });
}

int umad_get_fd(int portid) {
  return result_of([&] { return channel_of(portid)->descriptor(); });
}

int umad_register(int portid, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
                  long method_mask[16 / sizeof(long)]) {
  const umad_reg_attr wanted{.mgmt_class = static_cast<uint8_t>(mgmt_class),
                             .mgmt_class_version = static_cast<uint8_t>(mgmt_version),
                             .oui = openfabrics_oui,
                             .rmpp_version = rmpp_version};
  return add_agent_with_mask(portid, wanted, method_mask);
}

int umad_register_oui(int portid, int mgmt_class, uint8_t rmpp_version, uint8_t oui[3],
                      long method_mask[16 / sizeof(long)]) {
  if (mgmt_class < first_oui_class || mgmt_class > last_oui_class) return -EINVAL;
  const umad_reg_attr wanted{.mgmt_class = static_cast<uint8_t>(mgmt_class),
                             .mgmt_class_version = 1,
                             .oui = static_cast<uint32_t>(oui[0] << 16 | oui[1] << 8 | oui[2]),
                             .rmpp_version = rmpp_version};
  return add_agent_with_mask(portid, wanted, method_mask);
}

int umad_register2(int port_fd, umad_reg_attr* attr, uint32_t* agent_id) {
  const int error = error_of([&] {
    require(attr != nullptr && agent_id != nullptr);
    if ((attr->flags & ~uint32_t{UMAD_USER_RMPP}) != 0) {
      attr->flags = UMAD_USER_RMPP;  // those that there are
      barehca::ibverbs::refuse(EINVAL);
    }
    require(attr->mgmt_class < first_oui_class || attr->mgmt_class > last_oui_class || attr->oui != 0);
    *agent_id = static_cast<uint32_t>(add_agent(port_fd, *attr));
  });
  return error == EADDRINUSE ? errno = EINVAL : error;
}

int umad_unregister(int portid, int agentid) {
  return -error_of([&] { channel_of(portid)->remove_agent(static_cast<uint32_t>(agentid)); });
}
