// mpi.h as the library itself sees it: whatever it declares is exported.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
#include "mpi/include/mpi.h"
#pragma GCC visibility pop
