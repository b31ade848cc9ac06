#pragma once

#include <functional>
#include <thread>

namespace barehca::pci {

/// Starts a thread that takes none of the program's signals and, under EAL, is not tied to the caller's
/// lcore. `name` has at most 15 characters. Throws Error.
std::thread start_library_thread(const char* name, std::function<void()> work);

}  // namespace barehca::pci
