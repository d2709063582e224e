# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# libFuzzer comes with clang, whatever compiles the rest. The card is built as one file, once.
find_program(CLANGXX clang++ REQUIRED)
set(T3EMU_FUZZ_OPTIMIZATION -O0 CACHE STRING "-O0 builds fastest; -O1 suits a long fuzzing run")

set(fuzzers request vfio wire)
set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

function(compile_for_fuzzing name source)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CLANGXX} -std=c++20 ${T3EMU_FUZZ_OPTIMIZATION}
      -gline-tables-only ${flags} -D_GLIBCXX_ASSERTIONS -I${PROJECT_SOURCE_DIR}
      -MD -MF ${name}.d -c ${source} -o ${name}.o
    DEPENDS ${source} DEPFILE ${name}.d VERBATIM)
endfunction()

set(includes ${card_sources} ${testbed_sources} program/socket.cpp program/vfio_user.cpp)
list(TRANSFORM includes REPLACE "(.+)" "#include \"\\1\"")
list(JOIN includes "\n" includes)
file(CONFIGURE OUTPUT whole_card.cpp CONTENT "${includes}\n")
compile_for_fuzzing(card ${CMAKE_CURRENT_BINARY_DIR}/whole_card.cpp)

foreach(name IN LISTS fuzzers)
  compile_for_fuzzing(${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_fuzzer.cpp)
  add_custom_command(OUTPUT ${name}_fuzzer
    COMMAND ${CLANGXX} ${flags} ${name}.o card.o $<TARGET_LINKER_FILE:fmt::fmt> ${ISAL_LIBRARY}
      -o ${name}_fuzzer
    DEPENDS ${name}.o card.o VERBATIM)
  # Comparison tracing would feed addresses into the inputs, and those differ from run to run.
  add_test(NAME t3emu.fuzz.${name} COMMAND ${CMAKE_CURRENT_BINARY_DIR}/${name}_fuzzer
    -seed=1 -runs=150 -max_len=256 -len_control=0 -use_cmp=0 -use_memmem=0 -print_funcs=0)
endforeach()

list(TRANSFORM fuzzers APPEND _fuzzer)
add_custom_target(t3emu_fuzzers ALL DEPENDS ${fuzzers})

# Never built: it gives the sources an entry in compile_commands.json.
list(TRANSFORM fuzzers APPEND .cpp)
add_library(t3emu_fuzzers_files OBJECT EXCLUDE_FROM_ALL ${fuzzers})
target_link_libraries(t3emu_fuzzers_files PRIVATE t3emu_testbed)
