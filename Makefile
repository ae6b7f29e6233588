# A thin layer over CMake. Each target first installs the Debian packages that it lacks; SETUP=true skips that.
SETUP ?= tools/setup.sh
JOBS ?= $(shell nproc)
PYTHON := build/venv/bin/python
# One worker more than there are cores, as many tests wait.
PYTEST := $(PYTHON) -m pytest -n $(shell expr $(JOBS) + 1) --dist worksteal

# $(call host,FOLDER,CMAKE OPTIONS)
host = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(2) && cmake --build $(1)
CHECKED := -DTRACEWIRE_TESTS=ON -DTRACEWIRE_WERROR=ON
SANITIZED := -DTRACEWIRE_TESTS=ON -DCMAKE_BUILD_TYPE=None '-DCMAKE_C_FLAGS=-O1 -g1'

.PHONY: all deb dist public-api install-test demo demo-freertos demo-linux test sanitized sanitize fuzz lint bench clean

all:
	@$(SETUP) build
	$(call host,build)

deb:
	@$(SETUP) build package
	$(call host,build)
	cd build && cpack

dist:
	@$(SETUP) build package
	$(call host,build)
	packaging/dist.sh build build

public-api: all
	python3 tools/public_api.py build/tracewire >build/public-api.txt && mv build/public-api.txt tests/public-api.txt

demo:
	@$(SETUP) build firmware
	$(call host,build)
	cmake -S examples/motor -B build/motor -G Ninja --log-level=WARNING && cmake --build build/motor
	@exec tools/demo.sh build/tracewire build/motor/motor.elf build/demo.twt $(VIEW_OPTIONS)

demo-freertos:
	@$(SETUP) build firmware
	PEERS=required tools/peers.sh freertos
	$(call host,build)
	cmake -S examples/freertos -B build/freertos -G Ninja --log-level=WARNING && cmake --build build/freertos
	@exec tools/demo.sh build/tracewire build/freertos/freertos.elf build/demo.twt $(VIEW_OPTIONS)

demo-linux:
	@$(SETUP) build
	$(call host,build)
	cmake -S examples/pipeline -B build/pipeline -G Ninja --log-level=WARNING && cmake --build build/pipeline
	@exec tools/demo-linux.sh build/tracewire build/pipeline build/demo.twt $(VIEW_OPTIONS)

test:
	@$(SETUP) build firmware bench peers test
	$(call host,build,-DTRACEWIRE_TESTS=ON)
	ctest --test-dir build -j $(JOBS) --output-on-failure
	$(PYTEST)

# Builds the host twice from nothing, so CI leaves it out.
install-test:
	@$(SETUP) build firmware test
	$(call host,build)
	$(PYTHON) -m pytest --timeout 3600 tests/e2e/from_nothing.py

sanitized:
	@$(SETUP) build firmware bench peers test
	$(call host,build/address,$(SANITIZED) '-DTRACEWIRE_SANITIZE=address$(COMMA)undefined')
	$(call host,build/thread,$(SANITIZED) -DTRACEWIRE_SANITIZE=thread) --target tracewire test_analysis_threads

# GLib's slice allocator hides memory from the sanitizers.
sanitize: export G_SLICE := always-malloc
sanitize: sanitized
	ctest --test-dir build/address -j $(JOBS) --output-on-failure
	TRACEWIRE_PROGRAM=build/address/tracewire $(PYTEST) -m "not once" --ignore-glob '*/test_viewer*'
	ctest --test-dir build/thread -R threads --output-on-failure --no-tests=error
	TRACEWIRE_PROGRAM=build/thread/tracewire $(PYTEST) tests/e2e/test_server.py tests/e2e/test_cli_view.py \
		tests/e2e/test_zephelin.py
COMMA := ,

# SECONDS is for each target. TARGETS="ctf twt" runs only those.
SECONDS ?= 300
fuzz:
	@$(SETUP) build test
	$(call host,build/fuzz,-DCMAKE_C_COMPILER=clang -DTRACEWIRE_TESTS=ON -DCMAKE_BUILD_TYPE=None \
		'-DCMAKE_C_FLAGS=-O1 -gline-tables-only' '-DTRACEWIRE_SANITIZE=address$(COMMA)undefined$(COMMA)fuzzer-no-link') --target fuzz
	$(PYTHON) tests/fuzz/run.py build/fuzz/fuzz --seconds $(SECONDS) --jobs $(JOBS) $(TARGETS)

lint: export PEERS := required
lint:
	@$(SETUP) build firmware bench peers test lint
	$(call host,build,$(CHECKED))
	tools/lint.sh

# GROUPS="m3 linux" measures only those.
bench:
	@$(SETUP) build firmware bench peers test
	$(call host,build)
	PYTHONPATH=tools $(PYTHON) bench/run.py build/tracewire build/bench.json $(GROUPS)

clean:
	rm -rf build viewer/node_modules
