#include "apps/barehca/setup/checks.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/pci/vfio/diagnosis.hpp"

namespace barehca::cli::setup {
namespace {

namespace vfio = pci::vfio;

constexpr u64 infinihost_locked_bytes = 16 * mebibyte;
constexpr u64 connectx_locked_bytes = 32 * mebibyte;
constexpr u64 wanted_hugepages = 64;  // room for the driver and for an EAL's first heap
constexpr std::string_view nodes_folder = "/sys/devices/system/node";

struct Subject {
  const pci::Host& host;
  const Card& card;
  const pci::FunctionInfo& function;
  const User& user;
};

Finding finding_of(const vfio::Obstacle& obstacle, Verdict verdict = Verdict::problem) {
  return {verdict, obstacle.cause, obstacle.remedy, obstacle.command};
}

std::string group_node(const Subject& subject) {
  return subject.host.vfio_node(std::to_string(*subject.function.iommu_group));
}

std::string node_folder(int node) { return fmt::format("{}/node{}", nodes_folder, node); }

bool has_several_nodes(const pci::Host& host) {
  const auto is_node = [](std::string_view name) { return name.starts_with("node"); };
  return std::ranges::count_if(host.names_in(nodes_folder), is_node) > 1;
}

/// The root of a rootless container has every capability, but none that VFIO honours.
bool is_in_user_namespace() {
  const std::string mapping = pci::Host{}.read_line("/proc/self/uid_map");
  return !mapping.empty() && !mapping.ends_with(" 4294967295");
}

/// VFIO does not hold such a process to the limit.
bool may_lock_any_amount() {
  if (is_in_user_namespace()) return false;
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
}

/// Only such a name goes into a command.
bool is_plain_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  });
}

Finding check_card(const Subject& subject) {
  const std::string& refusal = subject.card.unsupported;
  if (refusal.empty()) return {Verdict::ok, "barehca has a driver for it"};
  const std::size_t divider = refusal.rfind("; ");
  if (divider == std::string::npos) return {Verdict::problem, refusal, "use another card"};
  return {Verdict::problem, refusal.substr(0, divider), refusal.substr(divider + 2)};
}

Finding check_iommu(const Subject& subject) {
  if (const auto obstacle = vfio::iommu_obstacle(subject.host, subject.function))
    return finding_of(*obstacle);
  return {Verdict::ok, "the card is behind an IOMMU"};
}

Finding check_group(const Subject& subject) {
  if (!subject.function.iommu_group) return {Verdict::unknown, "there is none without an IOMMU"};
  if (const auto obstacle = vfio::group_obstacle(subject.host, subject.function))
    return finding_of(*obstacle);
  return {Verdict::ok,
          fmt::format("no other device stands in the way in IOMMU group {}", *subject.function.iommu_group)};
}

Finding check_binding(const Subject& subject) {
  if (const auto obstacle = vfio::binding_obstacle(subject.function)) return finding_of(*obstacle);
  if (subject.function.iommu_group && subject.host.holder_of(group_node(subject))) {
    return finding_of(
        vfio::node_obstacle(subject.host, subject.function.address, group_node(subject), EBUSY));
  }
  return {Verdict::ok, "bound to " + subject.function.driver};
}

/// It only asks: to open the group's node would keep it from a program that starts just then.
Finding check_permissions(const Subject& subject) {
  if (!subject.function.iommu_group || !vfio::is_vfio_driver(subject.function.driver)) {
    return {Verdict::unknown, "the card gets its node in /dev/vfio when it is bound"};
  }
  for (const std::string& node : {subject.host.vfio_node("vfio"), group_node(subject)}) {
    if (::faccessat(AT_FDCWD, node.c_str(), R_OK | W_OK, AT_EACCESS) == 0) continue;
    const int error = errno;
    return finding_of(vfio::node_obstacle(subject.host, subject.function.address, node, error));
  }
  return {Verdict::ok, "this user may open " + group_node(subject)};
}

Finding check_reset(const Subject& subject) {
  if (subject.host.resets_by_bus(subject.function.address)) {
    return {Verdict::ok, "the bridge above the card resets it"};
  }
  const std::string folder = pci::Host::folder_of(subject.function.address);
  const std::string methods = subject.host.read_line(folder + "/reset_method");
  const std::vector<std::string_view> offered = split(methods, ' ');
  const bool offers_bus = std::ranges::find(offered, "bus") != offered.end();
  const std::string choose_bus = fmt::format("echo bus >{}/reset_method", folder);

  const bool express = subject.host.has(folder + "/current_link_speed");
  if (!express) {
    return {Verdict::problem, "a PCI-X card can be reset only from its bridge",
            "choose the bus reset, which needs Linux 5.15 and the card alone behind that bridge", choose_bus};
  }
  if (!offers_bus)
    return {Verdict::ok, "the driver writes the card's reset register; no bus reset is on offer"};
  return {
      Verdict::advice,
      fmt::format("the driver writes the card's reset register, as the kernel's methods are \"{}\"", methods),
      "choose the bus reset, with which the kernel itself saves and restores the card's PCI addresses",
      choose_bus};
}

Finding check_hugepages(const Subject& subject) {
  const std::optional<int> node = has_several_nodes(subject.host) ? subject.function.numa_node : std::nullopt;
  const std::string folder = (node ? node_folder(*node) : "/sys/kernel/mm") + "/hugepages/hugepages-2048kB/";
  const auto count = [&](const char* file) {
    return parse_number<u64>(subject.host.read_line(folder + file));
  };
  const auto reserved = count("nr_hugepages");
  const auto free = count("free_hugepages");
  if (!reserved || !free) return {Verdict::ok, "the kernel has no 2 MiB hugepages; ordinary pages will do"};

  const std::string detail =
      fmt::format("{} of 2 MiB are free{}", *free, node ? fmt::format(" on node {}", *node) : "");
  if (*free >= wanted_hugepages) return {Verdict::ok, detail};
  return {Verdict::advice, detail,
          "reserve more: barehca makes do with ordinary pages, but most DPDK programs do not",
          fmt::format("echo {} >{}nr_hugepages", *reserved + wanted_hugepages - *free, folder)};
}

Finding check_locked_memory(const Subject& subject) {
  const std::optional<u64> limit = subject.user.locked_memory_limit;
  if (!limit) return {Verdict::ok, "no limit applies"};
  const bool connectx = subject.card.chip.find("ConnectX") != std::string::npos;
  const u64 needed = connectx ? connectx_locked_bytes : infinihost_locked_bytes;

  Finding finding = finding_of(vfio::locked_memory_obstacle(subject.function.address.text(), *limit, needed));
  if (*limit >= needed) {
    finding.verdict = Verdict::advice;
    finding.detail = fmt::format("the limit of {} leaves {} for registered memory and an EAL's heap",
                                 format_bytes(*limit), format_bytes(*limit - needed));
  }
  if (is_plain_name(subject.user.name)) {
    finding.fix += "; the command holds from the next login";
    finding.command =
        fmt::format("echo '{} - memlock unlimited' >>/etc/security/limits.d/barehca.conf", subject.user.name);
  }
  return finding;
}

Finding check_numa(const Subject& subject) {
  if (!has_several_nodes(subject.host)) return {Verdict::ok, "the machine has one node"};
  if (!subject.function.numa_node) {
    return {Verdict::advice, "the firmware does not say which node the card is on",
            fmt::format("look the slot up in the board's manual, and write its node to {}/numa_node",
                        pci::Host::folder_of(subject.function.address))};
  }
  const int node = *subject.function.numa_node;
  const std::string near_cpus = subject.host.read_line(node_folder(node) + "/cpulist");
  const auto is_near = [&](u32 cpu) {
    return subject.host.has(fmt::format("{}/cpu{}", node_folder(node), cpu));
  };
  if (near_cpus.empty()) return {Verdict::ok, fmt::format("the card is on node {}, which has no CPU", node)};
  if (std::ranges::all_of(subject.user.cpus, is_near)) {
    return {Verdict::ok, fmt::format("the card and this process are both on node {}", node)};
  }
  return {Verdict::advice, fmt::format("the card is on node {}, but this process may run on others", node),
          fmt::format("start programs with `taskset -c {0}`, or give their EAL `-l {0}`", near_cpus)};
}

constexpr std::pair<std::string_view, Finding (*)(const Subject&)> checks[] = {
    {"card", check_card},
    {"iommu", check_iommu},
    {"group", check_group},
    {"binding", check_binding},
    {"permissions", check_permissions},
    {"reset", check_reset},
    {"hugepages", check_hugepages},
    {"locked_memory", check_locked_memory},
    {"numa", check_numa},
};

}  // namespace

User User::of_this_process() {
  User user;
  if (const passwd* entry = ::getpwuid(::geteuid())) user.name = entry->pw_name;
  rlimit limit{};
  if (::getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY && !may_lock_any_amount()) {
    user.locked_memory_limit = limit.rlim_cur;
  }
  cpu_set_t allowed{};
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  for (u32 cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) user.cpus.push_back(cpu);
  }
  return user;
}

std::vector<Finding> examine(const pci::Host& host, const Card& card, const User& user) {
  std::vector<Finding> findings;
  for (const auto& [name, check] : checks) {
    findings.emplace_back(check({host, card, card.function, user})).check = name;
    if (!card.unsupported.empty()) break;  // no set-up would help
  }
  return findings;
}

bool is_ready(const std::vector<Finding>& findings) {
  return std::ranges::find(findings, Verdict::problem, &Finding::verdict) == findings.end();
}

}  // namespace barehca::cli::setup
