// The variables in which a rank finds its place. mpirun writes them; they are not settings.
#pragma once

namespace roster::place_variable {

inline constexpr const char* rank = "ROSTER_RANK";
inline constexpr const char* size = "ROSTER_SIZE";
inline constexpr const char* app = "ROSTER_APP";
inline constexpr const char* host = "ROSTER_HOST";
inline constexpr const char* host_index = "ROSTER_HOST_INDEX";
inline constexpr const char* host_count = "ROSTER_HOST_COUNT";
inline constexpr const char* local_rank = "ROSTER_LOCAL_RANK";
inline constexpr const char* local_size = "ROSTER_LOCAL_SIZE";
inline constexpr const char* cpus = "ROSTER_CPUS";                // "0-3,8"; absent if unbound
inline constexpr const char* host_coords = "ROSTER_HOST_COORDS";  // "1,0,2"; absent without any
inline constexpr const char* grid_size = "ROSTER_GRID_SIZE";      // "8,8"; absent without a grid
inline constexpr const char* grid_coords = "ROSTER_GRID_COORDS";  // "3,5"; absent without a grid

inline constexpr const char* all[] = {rank,       size,        app,        host,
                                      host_index, host_count,  local_rank, local_size,
                                      cpus,       host_coords, grid_size,  grid_coords};

}  // namespace roster::place_variable
