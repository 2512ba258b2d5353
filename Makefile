# Thin calls into CMake. Each target first installs the Debian packages that it needs.
.PHONY: build run test lint bench package clean

build:
	@tools/install-packages build
	@test -e build/build.ninja || cmake --preset release -DWEIGHBRIDGE_TESTS=OFF
	cmake --build build --target weighbridge

run: build
	build/weighbridge serve

test:
	@tools/install-packages build test
	cmake --preset release -DWEIGHBRIDGE_TESTS=ON
	cmake --build build --target tests
	ctest --preset release --parallel 2

lint:
	@tools/install-packages build test lint
	cmake --preset release -DWEIGHBRIDGE_TESTS=ON
	cmake --build build --target tests
	tools/lint

bench:
	@tools/install-packages build test bench
	cmake --preset release -DWEIGHBRIDGE_TESTS=ON
	cmake --build build --target weighbridge kernel_bench
	build/tests/bench/kernel_bench
	tests/bench/matrix.py $(MODELS)
	tests/bench/latency.py

package: build
	cmake --build build --target package

clean:
	rm -rf build build-*
