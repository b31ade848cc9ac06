// The whole C++ API. docs/api.md is its manual.
#pragma once

#include <barehca/connection.hpp>
#include <barehca/device.hpp>
#include <barehca/error.hpp>
