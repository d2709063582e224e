# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The C++ tools and the host tests. The module and the provider have their own makefiles.
cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

project(iw_cxgb3 LANGUAGES C CXX)

option(T3_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE PRE_TEST)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Werror)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2 -g1)
endif()
if(T3_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

enable_testing()

# What `t3lab run` needs from CMake.
add_custom_target(programs)

foreach(part core/tests core/fuzz tools/t3emu tools/t3verbs tools/t3lab tools/bench)
  file(GLOB present CONFIGURE_DEPENDS ${part}/CMakeLists.tx[t])
  if(present)
    add_subdirectory(${part})
  endif()
endforeach()

# Test programs (*_test, *_tests) go to tests/, which keeps them off the guests' PATH. They compile
# twice as fast unoptimised, and what they test is in optimised libraries.
function(t3_sort_executables directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE" AND target MATCHES "[-_]tests?$")
      set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
    elseif(type STREQUAL "EXECUTABLE" AND directory MATCHES "/tools/t3(emu|verbs)")
      add_dependencies(programs ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    t3_sort_executables(${child})
  endforeach()
endfunction()
t3_sort_executables(${CMAKE_SOURCE_DIR})
