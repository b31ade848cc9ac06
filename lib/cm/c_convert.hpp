// The connection manager's structures between C and C++.
#pragma once

#include <barehca/c/connection.h>

#include <barehca/connection.hpp>

#include "lib/subnet/c_convert.hpp"

namespace barehca::capi {

std::string_view private_data_of(const void* bytes, std::size_t length);

ListenOptions read_options(const bhca_listen_options* options);
ConnectionOptions read_options(const bhca_connection_options* options);
Target read_target(const bhca_target* target);
QpDescription read_description(const bhca_qp_description* description);

bhca_socket_address to_c(const SocketAddress& address);
bhca_connection_info to_c(const ConnectionInfo& info);
bhca_qp_attributes to_c(const QpChange& step);

/// Without its request.
bhca_cm_event to_c(const ConnectionEvent& event);

}  // namespace barehca::capi
