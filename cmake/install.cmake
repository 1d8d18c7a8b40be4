# The shared library, the man pages and completions, and where everything is installed.
# Nothing that is built knows the prefix, so one build can be installed anywhere, and then moved.

# gcc's objects hold machine code too. Optimising them again at each link would take as long as the program's.
function(link_quickly target)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
    target_link_options(${target} PRIVATE -fno-lto)
  endif()
endfunction()

add_library(unweave_shared SHARED $<TARGET_OBJECTS:unweave_objects>)
# Callers allocate the structs of options, and those grow, so each minor version has a soname of its own.
set_target_properties(unweave_shared PROPERTIES OUTPUT_NAME unweave VERSION ${PROJECT_VERSION}
                                                SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(unweave_shared PRIVATE ${LIBRARY_NEEDS})
link_quickly(unweave_shared)

set(PKG_CONFIG_FOLDER ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH HEADERS_FROM_PKG_CONFIG ${PKG_CONFIG_FOLDER} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/unweave.pc.in unweave.pc @ONLY)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
install(TARGETS unweave unweave_shared)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/unweave.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
# They lie as they do here, so that the links between them hold.
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples editors TYPE DOC PATTERN *.uwt EXCLUDE)
if(TARGET unweave-mpi)
  install(TARGETS unweave-mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/unweave COMPONENT mpi)
endif()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(WARNING "Without CMAKE_CROSSCOMPILING_EMULATOR, there will be no man pages or completions.")
  return()
endif()

file(GLOB DESCRIBE_SOURCES CONFIGURE_DEPENDS packaging/*.c)
add_executable(describe ${DESCRIBE_SOURCES})
target_compile_options(describe PRIVATE ${WARNINGS})
target_link_libraries(describe PRIVATE unweave_app)
link_quickly(describe)

set(DESCRIBED ${PROJECT_BINARY_DIR}/described)
string(TIMESTAMP TODAY %Y-%m-%d UTC)
add_custom_command(
  OUTPUT ${DESCRIBED}/unweave.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${DESCRIBED}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${DESCRIBED}
  COMMAND describe ${DESCRIBED} ${TODAY}
  DEPENDS describe
  VERBATIM)
add_custom_target(descriptions ALL DEPENDS ${DESCRIBED}/unweave.1)

install(DIRECTORY ${DESCRIBED}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 FILES_MATCHING PATTERN *.1)
install(FILES ${DESCRIBED}/unweave.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME unweave)
install(FILES ${DESCRIBED}/unweave.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _unweave)
install(FILES ${DESCRIBED}/unweave.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
