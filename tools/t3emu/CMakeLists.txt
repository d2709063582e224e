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

# The card: no I/O and no clock.
set(card_sources
  card.cpp
  adapter/card_memory.cpp
  adapter/chip.cpp
  adapter/descriptor.cpp
  adapter/egress.cpp
  adapter/ethernet.cpp
  adapter/interrupts.cpp
  adapter/macs.cpp
  adapter/pci_config.cpp
  adapter/registers.cpp
  adapter/response_queue.cpp
  base/counters.cpp
  base/environment.cpp
  base/host_memory.cpp
  base/switches.cpp
  base/timers.cpp
  base/violations.cpp
  net/bad_wire.cpp
  net/packet.cpp
  net/reassembly.cpp
  net/tcp.cpp
  net/tcp_input.cpp
  net/tcp_output.cpp
  offload/connection.cpp
  offload/connection_data.cpp
  offload/offload_engine.cpp
  rdma/completions.cpp
  rdma/control_qp.cpp
  rdma/mpa.cpp
  rdma/protection.cpp
  rdma/qp_receive.cpp
  rdma/qp_transmit.cpp
  rdma/queue_pair.cpp
  rdma/rdma_engine.cpp
  rdma/receive_queue.cpp
  rdma/request.cpp)
add_library(t3emu_card STATIC ${card_sources})
target_include_directories(t3emu_card PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(t3emu_card PUBLIC fmt::fmt PRIVATE ${ISAL_LIBRARY})

add_library(t3emu_program STATIC
  program/capture.cpp
  program/commands.cpp
  program/emulator.cpp
  program/socket.cpp
  program/vfio_user.cpp
  program/wire.cpp)
target_link_libraries(t3emu_program
  PUBLIC t3emu_card PRIVATE nlohmann_json::nlohmann_json ${PCAP_LIBRARY})

add_executable(t3emu program/main.cpp program/options.cpp)
target_link_libraries(t3emu PRIVATE t3emu_program CLI11::CLI11)

# These two are mostly library templates that run once; optimising them doubles the build time.
set_source_files_properties(program/commands.cpp program/options.cpp PROPERTIES COMPILE_OPTIONS -O0)

install(TARGETS t3emu)
