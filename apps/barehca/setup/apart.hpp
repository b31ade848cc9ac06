#pragma once

#include <functional>

#include "apps/barehca/waiting.hpp"

namespace barehca::cli::setup {

/// Runs `work` in a child process, and throws what that throws. It is for work that the kernel can block past
/// any signal, and that must not be left half done: at the timeout or at Ctrl-C the child carries on alone.
/// False at the timeout.
bool run_apart(const std::function<void()>& work, Seconds timeout);

}  // namespace barehca::cli::setup
