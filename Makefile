# A thin layer over CMake. Each target first installs the Debian packages that it lacks.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MODELS ?= 60
SEED ?= 1
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
export PREFIX DESTDIR
MAKEFLAGS += --no-print-directory

.PHONY: all demo install uninstall deb test test-release compare fuzz bench extension lint format clean

all:
	@scripts/need build
	@cmake -S . -B build --log-level=WARNING $(CMAKE_FLAGS) >/dev/null
	@cmake --build build -j $(JOBS)

# The check must fail, with status 1; the mended model must pass.
demo: all
	cd build && { ./unweave check ../examples/refcount.pml; test $$? -eq 1; }
	cd build && ./unweave check ../examples/refcount.pml -DMENDED

install: all
	@scripts/install build

uninstall: all
	@scripts/install --remove build

deb: all
	@scripts/need deb
	@cd build && umask 022 && cpack

test: all
	@scripts/need test node browser mpi install
	python3 -B tests/install/test_install.py
	@scripts/test-with address,undefined build/asan
	@TARGET=threaded_tests scripts/test-with thread build/tsan -L threads
	@$(MAKE) compare

# Slow. It installs the packages on this machine for a moment, so it needs root or sudo.
test-release:
	@scripts/need build test mpi install deb release
	@scripts/test-release

compare: all
	@scripts/need test
	tests/differential/compare_with_spin.py --first $(SEED) --count $(MODELS)
	tests/differential/compare_liveness.py --first $(SEED) --count $(MODELS)

fuzz: all
	@scripts/need test fuzz
	@scripts/fuzz $(FUZZ)

bench: all
	@scripts/need test bench mpi browser node
	for script in bench/*.py; do if [ -x "$$script" ]; then "$$script" || exit; fi; done

extension:
	@scripts/need node
	@mkdir -p build
	npm run --silent extension

lint:
	@scripts/need build test lint node mpi
	@scripts/lint

format:
	@scripts/need lint
	clang-format -i $$(find include src app mpi cmake packaging examples tests -name '*.[ch]')

clean:
	rm -rf build
