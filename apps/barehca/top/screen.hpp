#pragma once

#include <string>

#include "apps/barehca/output.hpp"

namespace barehca::cli::top {

/// Tables of what ask_holders() returned. `before` is its previous result, from which the rates come.
std::string draw_screen(const Json& devices, const Json& before);

}  // namespace barehca::cli::top
