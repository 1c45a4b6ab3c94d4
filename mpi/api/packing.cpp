// Entry points: packing and unpacking, in the native format and in external32.
#include "mpi/api/arguments.hpp"
#include "mpi/api/guard.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/datatype/construct.hpp"
#include "mpi/datatype/external.hpp"

using namespace roster::mpi;

namespace {

// The native calls name a communicator, and the external ones a format.
struct Packing {
  Packing(MPI_Comm owner) : comm(owner) {}
  Packing(const char* name) : format(name), external(true) {}

  MPI_Count size_of(MPI_Count count, const Datatype& type) const {
    if (!external) {
      communicator(comm);
    } else if (checked_text(format, "format") != "external32") {
      raise(MPI_ERR_UNSUPPORTED_DATAREP, "the only data representation is 'external32', not '{}'",
            format);
    }
    return checked_product(non_negative(count, "count", MPI_ERR_COUNT),
                           external ? type.external_size : type.size);
  }

  MPI_Comm comm = MPI_COMM_NULL;
  const char* format = nullptr;
  bool external = false;
};

enum class Direction { pack, unpack };

template <typename Number>
int convert_data(const char* call, Direction direction, Packing packing, const void* data,
                 MPI_Count count, MPI_Datatype handle, const void* packed, MPI_Count size,
                 Number* position) {
  return guarded(call, packing.comm, [&] {
    Datatype& type = datatype(handle);
    const Buffer buffer = Buffer::checked(data, count, type);
    const MPI_Count bytes = packing.size_of(count, type);
    const MPI_Count left =
        non_negative(size, "size") - non_negative(required(position, "position"), "position");
    if (bytes == 0) return;
    if (bytes > left) {
      raise(MPI_ERR_TRUNCATE, "the data takes {} bytes, but the packed buffer has {} left", bytes,
            left);
    }
    if (packed == nullptr) raise(MPI_ERR_BUFFER, "the packed buffer is null");
    std::byte* const start = displaced(packed, *position);
    if (direction == Direction::pack) {
      packing.external ? to_external(buffer, type, start) : copy({start, buffer.bytes}, buffer);
    } else {
      packing.external ? from_external(buffer, type, start) : buffer.unpack(0, start, bytes);
    }
    *position += bytes;
  });
}

template <typename Number>
int get_packed_size(const char* call, Packing packing, MPI_Count count, MPI_Datatype type,
                    Number* size) {
  return guarded(call, packing.comm, [&] {
    required(size, "size") = fitted_or_undefined<Number>(packing.size_of(count, datatype(type)));
  });
}

}  // namespace

int MPI_Pack(const void* data, int count, MPI_Datatype type, void* packed, int size, int* position,
             MPI_Comm comm) {
  return convert_data(__func__, Direction::pack, comm, data, count, type, packed, size, position);
}

int MPI_Pack_c(const void* data, MPI_Count count, MPI_Datatype type, void* packed, MPI_Count size,
               MPI_Count* position, MPI_Comm comm) {
  return convert_data(__func__, Direction::pack, comm, data, count, type, packed, size, position);
}

int MPI_Unpack(const void* packed, int size, int* position, void* data, int count,
               MPI_Datatype type, MPI_Comm comm) {
  return convert_data(__func__, Direction::unpack, comm, data, count, type, packed, size, position);
}

int MPI_Unpack_c(const void* packed, MPI_Count size, MPI_Count* position, void* data,
                 MPI_Count count, MPI_Datatype type, MPI_Comm comm) {
  return convert_data(__func__, Direction::unpack, comm, data, count, type, packed, size, position);
}

int MPI_Pack_size(int count, MPI_Datatype type, MPI_Comm comm, int* size) {
  return get_packed_size(__func__, comm, count, type, size);
}

int MPI_Pack_size_c(MPI_Count count, MPI_Datatype type, MPI_Comm comm, MPI_Count* size) {
  return get_packed_size(__func__, comm, count, type, size);
}

int MPI_Pack_external(const char* format, const void* data, int count, MPI_Datatype type,
                      void* packed, MPI_Aint size, MPI_Aint* position) {
  return convert_data(__func__, Direction::pack, format, data, count, type, packed, size, position);
}

int MPI_Pack_external_c(const char* format, const void* data, MPI_Count count, MPI_Datatype type,
                        void* packed, MPI_Count size, MPI_Count* position) {
  return convert_data(__func__, Direction::pack, format, data, count, type, packed, size, position);
}

int MPI_Unpack_external(const char* format, const void* packed, MPI_Aint size, MPI_Aint* position,
                        void* data, int count, MPI_Datatype type) {
  return convert_data(__func__, Direction::unpack, format, data, count, type, packed, size,
                      position);
}

int MPI_Unpack_external_c(const char* format, const void* packed, MPI_Count size,
                          MPI_Count* position, void* data, MPI_Count count, MPI_Datatype type) {
  return convert_data(__func__, Direction::unpack, format, data, count, type, packed, size,
                      position);
}

int MPI_Pack_external_size(const char* format, int count, MPI_Datatype type, MPI_Aint* size) {
  return get_packed_size(__func__, format, count, type, size);
}

int MPI_Pack_external_size_c(const char* format, MPI_Count count, MPI_Datatype type,
                             MPI_Count* size) {
  return get_packed_size(__func__, format, count, type, size);
}
