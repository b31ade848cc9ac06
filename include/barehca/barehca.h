/* The whole C API, for C11 and later. Each call is the C++ one of a like name; see docs/api-c.md. */
#pragma once

#include <barehca/c/connection.h>
#include <barehca/c/device.h>
#include <barehca/c/memory.h>
#include <barehca/c/model.h>
#include <barehca/c/queue_pair.h>
#include <barehca/c/queues.h>
#include <barehca/c/subnet.h>
