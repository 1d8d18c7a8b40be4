# The Debian packages. The module for MPI has its own, so that the program does not depend on MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The unweave authors <nobody@unweave.invalid>" CACHE STRING "Who maintains the packages")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debian/arrange.cmake)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME unweave)
set(CPACK_DEBIAN_MAIN_DESCRIPTION
    "unweave searches every schedule of a Promela model, or of a program in a small
while/par language, for failed assertions, deadlocks and violated LTL formulas.
It names the race behind a failure, and walks the run in both directions.

With a C compiler, long searches are faster.")
# shlibdeps cannot see libmicrohttpd, which is loaded only to serve a page.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "libmicrohttpd12 | libmicrohttpd12t64")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "gcc | c-compiler")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "unweave-mpi, xdg-utils, graphviz")
get_target_property(SONAME_VERSION unweave_shared SOVERSION)
file(WRITE ${PROJECT_BINARY_DIR}/shlibs "libunweave ${SONAME_VERSION} unweave (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/shlibs ${PROJECT_SOURCE_DIR}/packaging/debian/triggers)

set(CPACK_DEBIAN_MPI_PACKAGE_NAME unweave-mpi)
set(CPACK_DEBIAN_MPI_DESCRIPTION
    "With this module, the processes that mpirun starts share one search of
unweave's, on one machine or on many.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "unweave (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS "openmpi-bin | mpich")

include(CPack)
