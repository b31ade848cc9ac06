// libibverbs' header, arranged so that defining one of its functions exports it.
#pragma once

#pragma GCC visibility push(default)
#include <infiniband/verbs.h>

// The real library exports these two, and its own tools call them, but no installed header declares them.
extern "C" int ibv_query_gid_type(ibv_context* context, uint8_t port_num, unsigned index, unsigned* type);
extern "C" int ibv_read_sysfs_file(const char* dir, const char* file, char* buf, size_t size);
#pragma GCC visibility pop

// Each hides a function of the same name.
#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_reg_mr_iova
