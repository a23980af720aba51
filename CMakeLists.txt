cmake_minimum_required(VERSION 3.18)
project(visemic LANGUAGES CXX)

if(WIN32 OR NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "visemic needs GCC or Clang on a POSIX system. On Windows, use WSL.")
endif()

option(VISEMIC_WERROR "Treat compiler warnings as errors" OFF)
option(VISEMIC_AVX512 "On x86-64, compile the kernels for AVX-512 too" ON)
set(VISEMIC_SANITIZE "" CACHE STRING "A value for -fsanitize; see tools/sanitize.sh")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Link-time optimisation could move code from one instruction set's objects into another's.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow -fno-math-errno)
if(VISEMIC_WERROR)
  add_compile_options(-Werror)
endif()
if(VISEMIC_SANITIZE)
  add_compile_options(-fsanitize=${VISEMIC_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${VISEMIC_SANITIZE})
  # Instrumented and unrolled, this file's loops would take five times as long to compile.
  set_source_files_properties(cpp/mlpg/diagonal.simd.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
include_directories(cpp)

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
file(GLOB simd_sources CONFIGURE_DEPENDS cpp/*/*.simd.cpp)
file(GLOB plain_sources CONFIGURE_DEPENDS cpp/*/*.cpp)
set(launcher_source ${PROJECT_SOURCE_DIR}/cpp/launcher/main.cpp)
list(REMOVE_ITEM plain_sources ${binding_sources} ${simd_sources} ${launcher_source})

# pybind11 takes longer to compile than any binding file's own code, so several files are compiled
# as one. Each keeps its names apart in a namespace of its own.
add_library(bindings OBJECT ${binding_sources})
set_target_properties(bindings PROPERTIES UNITY_BUILD ON)
target_compile_options(bindings PRIVATE -O1 -ffunction-sections -fdata-sections)
target_link_libraries(bindings PRIVATE pybind11::module)

add_library(kernels OBJECT ${plain_sources})
target_link_libraries(kernels PRIVATE Threads::Threads)
target_precompile_headers(kernels PRIVATE <algorithm> <cmath> <functional> <memory> <mutex>
                          <numeric> <optional> <span> <string> <unordered_map> <vector>)

# The linker keeps the first copy of an inline function, so the most optimised objects come first,
# and those that need a newer processor last.
set(objects $<TARGET_OBJECTS:kernels> $<TARGET_OBJECTS:bindings>)

# Every *.simd.cpp is compiled once for each instruction set: see cpp/simd/dispatch.hpp.
function(add_instruction_set name)
  add_library(simd_${name} OBJECT ${simd_sources})
  target_compile_definitions(simd_${name} PRIVATE VISEMIC_ISA=${name})
  target_compile_options(simd_${name} PRIVATE -ffp-contract=fast -Wno-psabi ${ARGN})
  set(objects ${objects} $<TARGET_OBJECTS:simd_${name}> PARENT_SCOPE)
endfunction()

add_instruction_set(baseline)
# The compiler is asked, since its target may not be this machine's processor.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" VISEMIC_X86)
if(VISEMIC_X86)
  add_instruction_set(avx2 -mavx2 -mfma)
  if(VISEMIC_AVX512)
    add_instruction_set(avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)
  else()
    add_compile_definitions(VISEMIC_NO_AVX512)
  endif()
endif()

# One extension module for each binding file, so that a tool loads only what it uses. The linker
# drops whatever the module's entry point does not reach.
foreach(source ${binding_sources})
  get_filename_component(name ${source} NAME_WE)
  pybind11_add_module(${name} ${objects})
  target_link_libraries(${name} PRIVATE Threads::Threads)
  if(APPLE)
    target_link_options(${name} PRIVATE LINKER:-dead_strip,-exported_symbol,_PyInit_${name})
  else()
    file(GENERATE OUTPUT ${name}.map CONTENT "{ global: PyInit_${name}; local: *; };")
    target_link_options(${name} PRIVATE LINKER:--gc-sections,--version-script=${name}.map)
  endif()
  install(TARGETS ${name} DESTINATION visemic/_kernels)
endforeach()

# `visemic run` needs the launcher under each HTK tool's name, and a wheel cannot hold links.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(launcher ${launcher_source})
  target_link_options(launcher PRIVATE -Wl,--as-needed)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
  file(STRINGS pyproject.toml tools REGEX ":htk_tool")
  list(TRANSFORM tools REPLACE " .*" "")
  foreach(tool ${tools})
    install(PROGRAMS $<TARGET_FILE:launcher> DESTINATION visemic/_kernels/launchers RENAME ${tool})
  endforeach()
endif()
