# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(PkgConfig REQUIRED)
pkg_check_modules(MPI REQUIRED IMPORTED_TARGET ompi-c)

add_executable(mpi_check mpi_check.cpp)
target_compile_definitions(mpi_check PRIVATE OMPI_SKIP_MPICXX)
target_compile_options(mpi_check PRIVATE -O1)
target_link_libraries(mpi_check PRIVATE PkgConfig::MPI)
set_target_properties(mpi_check PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/guest)

target_sources(system_test PRIVATE fio.cpp storage.cpp support.cpp)
add_dependencies(system_test mpi_check)
