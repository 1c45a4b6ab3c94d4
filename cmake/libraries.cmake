find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(pegtl 3.2 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.9)
pkg_check_modules(libssh REQUIRED IMPORTED_TARGET libssh>=0.10)
pkg_check_modules(pmix REQUIRED IMPORTED_TARGET pmix>=4.2)
pkg_check_modules(lz4 REQUIRED liblz4)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(ibverbs REQUIRED libibverbs)

# Static where it can be: each shared library adds to every launch.
find_library(LZ4_LIBRARY NAMES liblz4.a lz4 HINTS ${lz4_LIBRARY_DIRS} REQUIRED)
add_library(lz4 UNKNOWN IMPORTED)
set_target_properties(lz4 PROPERTIES IMPORTED_LOCATION ${LZ4_LIBRARY}
                                     INTERFACE_INCLUDE_DIRECTORIES "${lz4_INCLUDE_DIRS}")
