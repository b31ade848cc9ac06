// The tour's steps through what stands on the queues: subnet services, connections, management, inspection.
#pragma once

#include "tests/torture/host/tour.hpp"

namespace barehca::torture {

void find_own_path(Tour& tour);
void join_group(Tour& tour);
void resolve_peer(Tour& tour);
void listen(Tour& tour);
void connect_by_address(Tour& tour);
void look_service_up(Tour& tour);
void open_channel(Tour& tour);
void exchange_messages(Tour& tour);
void be_looked_into(Tour& tour);

}  // namespace barehca::torture
