/* Roster's C interface to MPI, on the standard ABI of MPI 5.0. It is valid C89 and C++.
 *
 * Every function also has a PMPI_ name, for profiling tools. Those ending in _c take 64-bit counts.
 * Those marked "Not supported" link, and raise MPI_ERR_UNSUPPORTED_OPERATION.
 */
#ifndef ROSTER_MPI_H
#define ROSTER_MPI_H

#include <stdint.h>

#define MPI_VERSION 5
#define MPI_SUBVERSION 0
#define MPI_ABI_VERSION 1
#define MPI_ABI_SUBVERSION 0

#ifdef __cplusplus
extern "C" {
#endif

typedef intptr_t MPI_Aint;
typedef int64_t MPI_Count;
typedef int64_t MPI_Offset;

typedef struct {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int MPI_internal[5];
} MPI_Status;

#include "parts/handles.h"

#include "parts/callbacks.h"
#include "parts/constants.h"
#include "parts/tool_types.h"

#include "parts/collectives.h"
#include "parts/communicators.h"
#include "parts/datatypes.h"
#include "parts/environment.h"
#include "parts/point_to_point.h"
#include "parts/unsupported.h"

#ifdef __cplusplus
}
#endif

#endif
