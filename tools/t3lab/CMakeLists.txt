# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# The lab spends its time waiting, so it is built for a short compilation.
add_compile_options(-O0)

# Two of its programs are static, which rules out the sanitizers.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_library(t3lab STATIC
  lab/card.cpp lab/channel.cpp lab/config.cpp lab/directories.cpp lab/host.cpp lab/job.cpp
  lab/kernel_log.cpp lab/lab.cpp lab/monitor.cpp lab/perftest.cpp
  lab/process.cpp lab/qemu.cpp lab/text.cpp)
target_include_directories(t3lab PUBLIC .)
target_link_libraries(t3lab PRIVATE nlohmann_json::nlohmann_json)

# Alone in the initramfs.
add_executable(t3lab-agent guest/agent.cpp guest/boot.cpp)
target_link_libraries(t3lab-agent PRIVATE t3lab)
target_link_options(t3lab-agent PRIVATE -static -s)

add_executable(t3lab-runner cli/main.cpp cli/options.cpp cli/run.cpp cli/shell.cpp)
target_link_libraries(t3lab-runner PRIVATE t3lab CLI11::CLI11)

add_executable(t3lab-demo cli/demo.cpp)
target_link_libraries(t3lab-demo PRIVATE t3lab)

set_target_properties(t3lab-agent t3lab-runner t3lab-demo PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/guest)

add_dependencies(programs t3lab-agent t3lab-runner)

add_executable(t3lab_unit_test tests/unit_test.cpp)
target_link_libraries(t3lab_unit_test PRIVATE t3lab GTest::gmock_main rapidcheck)
add_dependencies(t3lab_unit_test t3emu)
gtest_discover_tests(t3lab_unit_test PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)

# Runs outside the lab root, where the libraries are older.
add_executable(t3lab_cli_test tests/cli_test.cpp)
target_link_libraries(t3lab_cli_test PRIVATE t3lab GTest::gmock_main)
target_link_options(t3lab_cli_test PRIVATE -static)

# One program for every test that needs guests. CTest does not run it, because a process for each
# test would mean a boot for each test.
function(t3_add_system_tests)
  file(GLOB sources CONFIGURE_DEPENDS tests/system/*_test.cpp)
  add_executable(system_test tests/system/fixture.cpp tests/system/resources.cpp ${sources})
  target_link_libraries(system_test PRIVATE t3lab GTest::gmock)
  add_dependencies(system_test programs)
endfunction()
t3_add_system_tests()
add_subdirectory(tests/faults)
add_subdirectory(tests/system/workloads)
