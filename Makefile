PYTHON ?= python3
BIN := .venv/bin
# Root must not leave byte code of its own in a user's checkout.
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo env PYTHONDONTWRITEBYTECODE=1)
# Installs those of its arguments that are missing, starting no service.
APT := $(PYTHON) testbed/quiet_install.py
PIP_INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
# pip would use one core for this, and compile each package's own tests too.
COMPILE := $(BIN)/python -m compileall -q -j0 -x /tests/ .venv/lib

TEST_PACKAGES := chromium curl debian-archive-keyring git i2c-tools libcoap3-bin mmdebstrap mosquitto \
	mosquitto-clients poppler-utils procps python3-dev sigrok-cli tcpreplay texlive-latex-base \
	dpkg-dev gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm
BOARD_PACKAGES := device-tree-compiler e2fsprogs qemu-system-arm qemu-user-static

.PHONY: demo install check quick-tests test lint ruff pyright ansible-lint test-board clean

demo: .venv/.installed
	$(BIN)/gatewatt setup quick
	$(BIN)/gatewatt run quick --out results/quick

install: .venv/.installed
	$(BIN)/gatewatt setup

# The linters and the tests run side by side.
check: install .venv/.dev-installed
	$(MAKE) --jobs=2 --output-sync lint quick-tests

quick-tests:
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal -m 'not (board or root or realtime or integration or slow)'

test: install .venv/.dev-installed
	$(MAKE) --jobs=2 --output-sync lint
	$(BIN)/gatewatt setup --all
ifeq ($(AS_ROOT),)
	tests/run
else
	tests/run 'not root'
	$(AS_ROOT) tests/run root
endif

lint: pyright ruff ansible-lint

ruff: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

pyright: .venv/.dev-installed
	$(BIN)/pyright

ansible-lint: .venv/.dev-installed
	PATH="$(CURDIR)/$(BIN):$$PATH" ansible-lint --offline ansible

test-board: install .venv/.dev-installed
	$(APT) $(BOARD_PACKAGES)
	$(AS_ROOT) $(BIN)/python -m pytest -p no:cacheprovider -m board

clean:
	rm -rf .venv build dist *.egg-info

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(APT) python3-venv
	[ -x $(BIN)/pip ] || $(PYTHON) -m venv .venv
	$(PIP_INSTALL) --editable .
	$(COMPILE)
	touch $@

.venv/.dev-installed: .venv/.installed Makefile
	$(APT) gcc libc6-dev $(TEST_PACKAGES)
	$(PIP_INSTALL) --use-pep517 --editable '.[dev]'
	$(COMPILE)
	touch $@
