# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What the fault tests run inside the guests.
add_library(t3load_client STATIC load_client.cpp)
target_compile_options(t3load_client PRIVATE -O2)
target_link_libraries(t3load_client PUBLIC t3verbs_support)

add_executable(t3load t3load.cpp)
target_link_libraries(t3load PRIVATE t3load_client)

add_executable(t3-wrong-process wrong_process.cpp failing_allocations.cpp)
target_include_directories(t3-wrong-process PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(t3-wrong-process PRIVATE t3load_client GTest::gtest_main)

add_dependencies(system_test t3load t3-wrong-process)
