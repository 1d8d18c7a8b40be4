cmake_minimum_required(VERSION 3.20)
file(STRINGS include/unweave.h VERSION_LINE REGEX "define UW_VERSION ")
string(REGEX MATCH "[0-9.]+" VERSION_NUMBER "${VERSION_LINE}")
project(unweave VERSION ${VERSION_NUMBER} DESCRIPTION "model checker and debugger for concurrent programs" LANGUAGES C)

set(UNWEAVE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(UNWEAVE_TESTS "Build the tests, which need cmocka" OFF)
option(UNWEAVE_LTO "Optimise at link time, where the compiler can" ON)
option(UNWEAVE_STRICT "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Assertions stay on: none is on a hot path.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED libxxhash)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmp)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)

include(GNUInstallDirs)
include(cmake/portable.cmake)
set(WARNINGS -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${UNWEAVE_STRICT}>:-Werror>)

if(UNWEAVE_SANITIZE)
  add_compile_options(-O1 -fsanitize=${UNWEAVE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${UNWEAVE_SANITIZE})
elseif(UNWEAVE_LTO)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

# The library is compiled once, for the archive that the program and the tests link, and for the shared library.
# Only what unweave.h declares is visible outside the latter.
file(GLOB_RECURSE LIBRARY_SOURCES CONFIGURE_DEPENDS src/*.c)
set(LIBRARY_NEEDS Threads::Threads PkgConfig::ZSTD PkgConfig::GMP m ${CMAKE_DL_LIBS})
add_library(unweave_objects OBJECT ${LIBRARY_SOURCES})
set_target_properties(unweave_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(unweave_objects PRIVATE include src ${XXHASH_INCLUDE_DIRS})
target_compile_options(unweave_objects PRIVATE ${WARNINGS})
target_link_libraries(unweave_objects PRIVATE ${LIBRARY_NEEDS})

file(RELATIVE_PATH MODULES_FROM_PROGRAM ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/unweave)
set_source_files_properties(src/base/module.c PROPERTIES
                            COMPILE_DEFINITIONS UW_MODULES_FROM_PROGRAM="${MODULES_FROM_PROGRAM}")

add_library(libunweave STATIC $<TARGET_OBJECTS:unweave_objects>)
set_target_properties(libunweave PROPERTIES OUTPUT_NAME unweave)
target_include_directories(libunweave PUBLIC include)
target_link_libraries(libunweave PRIVATE ${LIBRARY_NEEDS})

# All of the program but its main function, so that other programs can call its parts.
file(GLOB_RECURSE PROGRAM_SOURCES CONFIGURE_DEPENDS app/*.c)
list(FILTER PROGRAM_SOURCES EXCLUDE REGEX "/app/cli/main.c$")
add_library(unweave_app STATIC ${PROGRAM_SOURCES})
target_include_directories(unweave_app PUBLIC app)
target_compile_options(unweave_app PRIVATE ${WARNINGS})
target_link_libraries(unweave_app PUBLIC libunweave PkgConfig::JANSSON PkgConfig::EDIT PkgConfig::GMP)

add_executable(unweave app/cli/main.c)
target_compile_options(unweave PRIVATE ${WARNINGS})
target_link_libraries(unweave PRIVATE unweave_app)

if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # Other compilers can then link the archives too, and so can we without optimising them again.
  target_compile_options(unweave_objects PRIVATE -ffat-lto-objects)
  target_compile_options(unweave_app PRIVATE -ffat-lto-objects)
  # Each instruction of the interpreter keeps its own indirect jump, which predicts better than a shared one.
  if(NOT UNWEAVE_STRICT) # clang-tidy reads that build's commands, and knows neither flag.
    set_source_files_properties(src/machine/interpret.c PROPERTIES COMPILE_OPTIONS "-fno-gcse;-fno-crossjumping")
  endif()
endif()

include(cmake/web.cmake)
include(cmake/mpi.cmake)
if(NOT UNWEAVE_SANITIZE)
  include(cmake/install.cmake)
  include(cmake/package.cmake)
endif()

if(UNWEAVE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
