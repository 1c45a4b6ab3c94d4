# rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: roster
  version: 0.3.0

source:
  - path: ../..

build:
  skip: not linux
  script:
    - packaging/copy-headers "$PWD/system"
    - >-
      cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DCMAKE_UNITY_BUILD=ON -DROSTER_TESTS=OFF
      -DCMAKE_PREFIX_PATH="$PWD/system;$PREFIX" -DCMAKE_FIND_ROOT_PATH="$PWD/system;$PREFIX"
      -DROSTER_GFORTRAN:STRING=gfortran
    - cmake --build build-conda --parallel "$CPU_COUNT"
    - cmake --install build-conda --strip

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - gfortran 14.*
    - ninja
    - pkg-config
    - python
  host:
    - asio
    - elfutils
    - fmt
    - libhwloc * default_*
    - libiconv
    - liblzma-devel
    - libpmix 5.*
    - libssh
    - libxml2-devel
    - metis 5.1.0.*
    - nettle
    - nlohmann_json
    - rdma-core
    - zlib
  run:
    - ${{ pin_compatible("libpmix", upper_bound="x") }}
  ignore_run_exports:
    from_package: [fmt, liblzma-devel, libxml2-devel, zlib]
  # They have programs of the same names.
  run_constraints:
    - impi_rt <0
    - mpich <0
    - mvapich <0
    - openmpi <0

tests:
  - requirements:
      run: [gcc]
    script:
      - mpicc "$PREFIX/share/doc/roster/examples/ring.c" -o ring
      - mpirun -n 2 ./ring | grep "passed 2 ranks"

about:
  summary: An mpirun that shows where each rank goes, with an MPI library
