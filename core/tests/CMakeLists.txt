# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# core/ as the host sees it, and its unit and property tests.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

get_filename_component(top ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)
file(GLOB core_sources CONFIGURE_DEPENDS ${top}/core/*.c)
add_library(t3core STATIC ${core_sources})
target_include_directories(t3core PUBLIC ${top})
target_compile_options(t3core PUBLIC -fno-strict-aliasing)

file(GLOB core_tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(core_test ${core_tests})
target_link_libraries(core_test PRIVATE t3core GTest::gtest_main rapidcheck)
gtest_discover_tests(core_test TEST_PREFIX core. PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
