# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# A libFuzzer program for each NAME_fuzz.cpp, and a short seeded run of it as a test. For a long run:
#   build/tests/NAME_fuzz -max_total_time=600
# libFuzzer needs Clang, whichever compiler builds the rest.
find_program(CLANG clang REQUIRED)
find_program(CLANGXX clang++ REQUIRED)

get_filename_component(top ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)
set(flags -O1 -g -Wall -Wextra -Werror -fno-strict-aliasing -I${top}
          -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

# add_core_fuzzer(NAME RUNS SOURCE...): each SOURCE is the stem of a file in core/.
function(add_core_fuzzer name runs)
  set(program ${CMAKE_BINARY_DIR}/tests/${name}_fuzz)
  set(harness ${CMAKE_CURRENT_SOURCE_DIR}/${name}_fuzz.cpp)
  foreach(stem IN LISTS ARGN)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}_${stem}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${top}/core/${stem}.c DEPFILE ${object}.d
      COMMAND ${CLANG} ${flags} -MD -MF ${object}.d -c ${top}/core/${stem}.c -o ${object})
    list(APPEND objects ${object})
  endforeach()
  add_custom_command(OUTPUT ${program} DEPENDS ${harness} ${objects}
    COMMAND ${CLANGXX} -std=c++20 ${flags} ${harness} ${objects} -o ${program})
  add_custom_target(${name}_fuzz ALL DEPENDS ${program})
  add_test(NAME fuzz.${name} COMMAND ${program} -seed=1 -runs=${runs} -max_len=600 -len_control=0)
endfunction()

file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
add_core_fuzzer(mpa 200000 mpa)
add_core_fuzzer(completion 20000 cq queue wq)

# Never built: it tells clang-tidy how the harnesses are compiled.
file(GLOB harnesses CONFIGURE_DEPENDS *_fuzz.cpp)
add_library(core_fuzz_harnesses OBJECT EXCLUDE_FROM_ALL ${harnesses})
target_include_directories(core_fuzz_harnesses PRIVATE ${top})
# libFuzzer's headers come with this Clang, and clang-tidy may be of another version.
execute_process(COMMAND ${CLANGXX} -print-resource-dir OUTPUT_VARIABLE clang_resources
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
target_compile_options(core_fuzz_harnesses PRIVATE -idirafter${clang_resources}/include)
