# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
cmake_minimum_required(VERSION 3.25)
project(t3emu LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

include(GNUInstallDirs)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(PCAP_LIBRARY pcap REQUIRED)

# Most of the time for a small file goes into the standard headers, so compile the files in
# batches. The twin target is never built: it gives each file an entry in compile_commands.json.
function(t3emu_batch target size)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${size})
  get_target_property(sources ${target} SOURCES)
  add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target}_files PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${target}_files PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
endfunction()

# The card: no I/O and no clock.
file(GLOB card_sources CONFIGURE_DEPENDS
  card.cpp adapter/*.cpp base/*.cpp net/*.cpp offload/*.cpp rdma/*.cpp)
add_library(t3emu_card STATIC ${card_sources})
target_include_directories(t3emu_card PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(t3emu_card PUBLIC fmt::fmt PRIVATE ${ISAL_LIBRARY})
t3emu_batch(t3emu_card 18)

add_library(t3emu_io STATIC program/capture.cpp program/socket.cpp program/vfio_user.cpp program/wire.cpp)
target_link_libraries(t3emu_io PUBLIC t3emu_card PRIVATE ${PCAP_LIBRARY})
t3emu_batch(t3emu_io 0)

add_executable(t3emu program/commands.cpp program/emulator.cpp program/main.cpp program/options.cpp)
# These are mostly library templates that seldom run; optimising them doubles the build time.
set_source_files_properties(program/commands.cpp program/main.cpp program/options.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(t3emu PRIVATE t3emu_io CLI11::CLI11 nlohmann_json::nlohmann_json)

install(TARGETS t3emu)
install(FILES t3emu.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

option(BUILD_TESTING "Build the tests" ON)
if(NOT BUILD_TESTING)
  return()
endif()

enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB testbed_sources CONFIGURE_DEPENDS testbed/*.cpp)
add_library(t3emu_testbed STATIC ${testbed_sources})
target_link_libraries(t3emu_testbed PUBLIC t3emu_card)
t3emu_batch(t3emu_testbed 0)

file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
add_executable(t3emu_test ${test_sources})
target_compile_definitions(t3emu_test PRIVATE T3EMU_PROGRAM="$<TARGET_FILE:t3emu>")
target_link_libraries(t3emu_test PRIVATE t3emu_testbed t3emu_io GTest::gtest_main)
add_dependencies(t3emu_test t3emu)
t3emu_batch(t3emu_test 3)
gtest_discover_tests(t3emu_test TEST_PREFIX t3emu. DISCOVERY_TIMEOUT 60)

add_subdirectory(fuzz)
