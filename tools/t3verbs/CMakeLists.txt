# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
cmake_minimum_required(VERSION 3.25)
project(t3verbs LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

include(GNUInstallDirs)
include(GoogleTest)
find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RDMA REQUIRED IMPORTED_TARGET libibverbs librdmacm)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

# All that does not depend on GoogleTest.
add_library(t3verbs_support STATIC
  command_line.cpp
  harness/bytes.cpp
  harness/cm_id.cpp
  harness/completion_queue.cpp
  harness/endpoint.cpp
  harness/failure.cpp
  harness/features.cpp
  harness/handles.cpp
  harness/memory.cpp
  harness/session.cpp
  harness/side_channel.cpp
  harness/socket.cpp
  harness/system.cpp
  harness/wait.cpp
  harness/work.cpp
  report/diagnosis.cpp
  wire/mpa.cpp
  wire/raw_peer.cpp
  wire/rdmap.cpp)
target_include_directories(t3verbs_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(t3verbs_support PUBLIC PkgConfig::RDMA PkgConfig::ISAL Threads::Threads)

add_executable(t3verbs
  main.cpp
  harness/fixture.cpp
  report/report.cpp
  wire/raw_fixture.cpp
  suites/bad_memory.cpp
  suites/device_test.cpp
  suites/connection_test.cpp
  suites/transfer_test.cpp
  suites/ordering_test.cpp
  suites/notification_test.cpp
  suites/memory_test.cpp
  suites/protection_test.cpp
  suites/flush_test.cpp
  suites/extended_test.cpp
  suites/mpa_test.cpp
  suites/wrong_setup_test.cpp
  suites/wrong_fpdu_test.cpp
  suites/kernel_test.cpp)
target_link_libraries(t3verbs PRIVATE t3verbs_support GTest::gtest)
if(NOT CMAKE_BUILD_TYPE)
  # Test bodies run once, and compile twice as fast unoptimised.
  target_compile_options(t3verbs PRIVATE -O0)
endif()

add_executable(event_loop examples/event_loop.cpp)
target_link_libraries(event_loop PRIVATE PkgConfig::RDMA)

add_executable(t3probe probe/t3probe.cpp)
target_link_libraries(t3probe PRIVATE t3verbs_support)

enable_testing()
add_executable(t3verbs_harness_test tests/harness_test.cpp)
target_link_libraries(t3verbs_harness_test PRIVATE t3verbs_support GTest::gtest_main)
gtest_discover_tests(t3verbs_harness_test)

install(TARGETS t3verbs)
install(FILES t3verbs.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES examples/event_loop.cpp DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
