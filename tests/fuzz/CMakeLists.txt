file(GLOB TARGET_SOURCES CONFIGURE_DEPENDS *.c)
list(FILTER TARGET_SOURCES EXCLUDE REGEX "/(libfuzzer|replay).c$")
add_library(fuzz_targets OBJECT ${TARGET_SOURCES})
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(fuzz_targets PUBLIC PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_targets PUBLIC ${WARNINGS})
target_link_libraries(fuzz_targets PUBLIC unweave_app PkgConfig::ZSTD)

# See sandbox.c.
set(GUARDED open fopen rename unlink chdir posix_spawnp fsync)
list(TRANSFORM GUARDED PREPEND LINKER:--wrap=)
target_link_options(fuzz_targets PUBLIC ${GUARDED})

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)

# scripts/fuzz builds this one, with clang.
add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer.c)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
