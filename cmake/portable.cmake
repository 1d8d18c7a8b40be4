# What differs between processors and systems.
option(UNWEAVE_PORTABLE "Use the fallbacks for other processors and systems, so as to test them" OFF)

if(CMAKE_C_BYTE_ORDER STREQUAL "BIG_ENDIAN")
  message(FATAL_ERROR "unweave needs a little-endian processor: its stores read the bytes of a state as words.")
endif()

add_compile_definitions(_GNU_SOURCE)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_definitions(_FILE_OFFSET_BITS=64)
endif()

include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ stdio.h HAS_GLIBC)
if(UNWEAVE_PORTABLE OR NOT HAS_GLIBC)
  add_compile_options("-include${PROJECT_SOURCE_DIR}/cmake/fallbacks.h")
endif()
if(UNWEAVE_PORTABLE)
  add_compile_definitions(UW_PORTABLE)
  add_compile_options(-funsigned-char)
endif()

# Some 32-bit processors need a library for atomic operations on 64 bits.
include(CheckCSourceCompiles)
check_c_source_compiles("_Atomic long long n; int main(void) { return (int)n++; }" HAS_WIDE_ATOMICS)
if(NOT HAS_WIDE_ATOMICS)
  link_libraries(atomic)
endif()
