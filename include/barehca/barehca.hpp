// The whole C++ API. docs/api.md is its manual.
#pragma once

#include <barehca/device.hpp>
#include <barehca/error.hpp>
