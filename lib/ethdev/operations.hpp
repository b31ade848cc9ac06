// The C functions through which DPDK calls an EthernetPort.
#pragma once

#include <barehca/error.hpp>
#include <cerrno>

#include "lib/ethdev/log.hpp"

struct rte_eth_dev;

namespace barehca::ethdev {

/// Gives the device its operations and burst functions.
void install_operations(rte_eth_dev& dev);

/// Destroys its EthernetPort, which may be running.
int close_port(rte_eth_dev* dev) noexcept;

/// Turns an exception into a line in the log under `name`, and a negative errno.
template <class Work>
int guarded(const char* name, const Work& work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::system_error& error) {
    log(LogLevel::error, name, error.what());
    return -error.code().value();
  } catch (const std::bad_alloc&) {
    log(LogLevel::error, name, "the process is out of memory");
    return -ENOMEM;
  }
}

}  // namespace barehca::ethdev
