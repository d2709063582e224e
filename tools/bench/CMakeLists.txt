# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(nlohmann_json REQUIRED)
find_package(GTest REQUIRED)
include(GoogleTest)

set(RDMA_CORE /cache/rdma-core CACHE PATH "The rdma-core tree that the provider was built against")

add_library(t3bench-support STATIC
  phases.cpp report/callgrind.cpp report/figures.cpp report/results.cpp report/table.cpp)
target_include_directories(t3bench-support PUBLIC .)
target_link_libraries(t3bench-support PUBLIC t3lab PRIVATE nlohmann_json::nlohmann_json)
# It only waits and prints, so it is built for a short compilation.
target_compile_options(t3bench-support PUBLIC -O0)

add_executable(t3bench EXCLUDE_FROM_ALL costs.cpp cpu.cpp end_to_end.cpp main.cpp traffic.cpp)
target_link_libraries(t3bench PRIVATE t3bench-support nlohmann_json::nlohmann_json)

add_executable(t3cost
  guest/links.cpp guest/main.cpp guest/phase.cpp guest/queues.cpp guest/registration.cpp)
target_include_directories(t3cost PRIVATE .)
target_link_libraries(t3cost PRIVATE t3verbs_support)

# For costs_test.cpp. By its file, so that the other tests keep their flags.
target_link_libraries(system_test PRIVATE $<TARGET_FILE:t3bench-support> t3lab)
add_dependencies(system_test t3bench-support t3cost)

add_executable(t3bench_test tests/report_test.cpp)
target_link_libraries(t3bench_test PRIVATE t3bench-support GTest::gtest_main)
gtest_discover_tests(t3bench_test TEST_PREFIX bench.)

# It needs rdma-core's private headers, which `t3lab build provider` prepares.
add_executable(t3bench-calls EXCLUDE_FROM_ALL
  calls/cases.cpp calls/fake_kernel.c calls/main.cpp calls/rig.cpp)
target_include_directories(t3bench-calls PRIVATE .)
target_link_libraries(t3bench-calls PRIVATE t3core ibverbs)
set_source_files_properties(calls/fake_kernel.c PROPERTIES
  COMPILE_OPTIONS "-isystem;${RDMA_CORE}/build/include;-D_GNU_SOURCE;-Wno-unused-parameter")
set_target_properties(t3bench-calls PROPERTIES ENABLE_EXPORTS ON)
