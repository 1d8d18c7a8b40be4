# The web server of `unweave view`, and the page that it serves.

# libmicrohttpd is loaded only when a page is served: linking it, with GnuTLS, would double the time that every
# other verb takes to start.
pkg_check_modules(MICROHTTPD REQUIRED libmicrohttpd)
list(GET MICROHTTPD_LINK_LIBRARIES 0 MICROHTTPD_PATH)
target_include_directories(unweave_app SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIRS})
set_source_files_properties(app/web/http.c PROPERTIES COMPILE_DEFINITIONS MICROHTTPD_PATH="${MICROHTTPD_PATH}")
target_link_libraries(unweave_app PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

set(PAGE_FOLDER ${PROJECT_SOURCE_DIR}/app/web/page)
set(PAGE_SOURCE ${PROJECT_BINARY_DIR}/page.c)
file(GLOB PAGE_FILES CONFIGURE_DEPENDS ${PAGE_FOLDER}/*.html ${PAGE_FOLDER}/*.css ${PAGE_FOLDER}/*.js)
add_custom_command(
  OUTPUT ${PAGE_SOURCE}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${PAGE_FILES}" -DOUTPUT=${PAGE_SOURCE} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${PAGE_FILES} cmake/embed.cmake
  VERBATIM)
target_sources(unweave_app PRIVATE ${PAGE_SOURCE})
