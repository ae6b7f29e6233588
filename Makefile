# A thin layer over CMake. Each target first installs the Debian packages that it lacks; SETUP=true skips that.
SETUP ?= tools/setup.sh
JOBS ?= $(shell nproc)
PYTHON := build/venv/bin/python
PYTEST := $(PYTHON) -m pytest -n $(JOBS) --dist worksteal

# $(call host,FOLDER,CMAKE OPTIONS)
host = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(2) && cmake --build $(1)
CHECKED := -DTRACEWIRE_TESTS=ON -DTRACEWIRE_WERROR=ON

.PHONY: all demo demo-freertos test sanitize lint bench clean

all:
	@$(SETUP) build
	$(call host,build)

demo:
	@$(SETUP) build firmware
	$(call host,build)
	cmake -S examples/motor -B build/motor -G Ninja --log-level=WARNING && cmake --build build/motor
	@exec tools/demo.sh build/tracewire build/motor/motor.elf build/demo.twt $(VIEW_OPTIONS)

demo-freertos:
	@$(SETUP) build firmware
	tools/peers/freertos.sh
	$(call host,build)
	cmake -S examples/freertos -B build/freertos -G Ninja --log-level=WARNING && cmake --build build/freertos
	@exec tools/demo.sh build/tracewire build/freertos/freertos.elf build/demo.twt $(VIEW_OPTIONS)

test:
	@$(SETUP) build firmware bench peers test
	$(call host,build,-DTRACEWIRE_TESTS=ON)
	ctest --test-dir build -j $(JOBS) --output-on-failure
	$(PYTEST)

# GLib's slice allocator hides memory from the sanitizers.
sanitize: export G_SLICE := always-malloc
sanitize:
	@$(SETUP) build firmware bench peers test
	$(call host,build/address,$(CHECKED) '-DTRACEWIRE_SANITIZE=address$(COMMA)undefined')
	ctest --test-dir build/address -j $(JOBS) --output-on-failure
	TRACEWIRE_PROGRAM=build/address/tracewire $(PYTEST) -m "not once"
	$(call host,build/thread,$(CHECKED) -DTRACEWIRE_SANITIZE=thread)
	ctest --test-dir build/thread -R threads --output-on-failure --no-tests=error
	TRACEWIRE_PROGRAM=build/thread/tracewire $(PYTEST) tests/e2e/test_server.py tests/e2e/test_cli_view.py \
		tests/e2e/test_zephelin.py
COMMA := ,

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
