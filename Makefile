PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
UV_VERSION := 0.14.0
COMPILE := $(UV) pip compile --quiet --universal --generate-hashes --no-header --python-version 3.11

export PATH := $(CURDIR)/$(BIN):$(CURDIR)/node_modules/.bin:$(PATH)
export VIRTUAL_ENV := $(CURDIR)/.venv
# Without bytecode, each of pytest's workers would compile every module and test anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: dev install check test test-3.13 test-install test-clients lint lint-clients soak bench mutants openapi lock

dev: .venv/.runtime  ## Run everything on this machine; pass options as ARGS="--port 8001"
	@exec $(BIN)/postfach dev --reply-domain replies.example.com $(ARGS)

install: .venv/.tools  ## The command, the CDK libraries and the checks

check: lint  ## Before each commit: all but the tests that are slow, or need a browser or a deployment
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow" -p no:unraisableexception \
		$(addprefix --ignore=tests/,browser deploy local simulation) $(ARGS)

test: lint
	@command -v chromium google-chrome >/dev/null || $(BIN)/playwright install chromium
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

test-3.13: .venv/.tools  ## The tests of bodies and headers on Lambda's Python, whose email package differs
	PYENV_VERSION=3.13 $(UV) venv --quiet --allow-existing --python 3.13 .build/venv
	$(UV) pip install --quiet --compile-bytecode --python .build/venv --require-hashes -r requirements/dev.txt
	$(UV) pip install --quiet --python .build/venv --no-deps --editable .
	.build/venv/bin/pytest -n 2 --dist loadfile tests/functions/contact_api \
		tests/functions/events_api/test_raw_headers.py tests/flows/mail/test_raw.py tests/flows/received/test_reading.py

test-install: .venv/.tools  ## Install the wheel and a git URL elsewhere, without the lock files, and take a post to its mail
	$(BIN)/pytest tests/local/installation.py $(ARGS)

test-clients: .venv/.tools  ## WordPress, Symfony, Laravel, Rails, sendmail and SMTP clients; needs the Debian packages that .ci/run names
	$(BIN)/pytest $(patsubst %,tests/clients/%.py,wordpress contact_form_7 sendmail frameworks smtp) $(ARGS)

lint-clients:  ## Apart from `lint`, which needs no PHP
	phpcs
	shellcheck clients/sendmail .ci/run

lint: .venv/.tools node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

soak: .venv/.tools  ## 10,000 events through every kind of fault, and a backlog of 5,000 mails
	$(BIN)/python -m tests.simulation.soak

bench: .venv/.tools  ## The figures of docs/performance.md
	$(UV) pip install --quiet --compile-bytecode --require-hashes -r requirements/bench.txt
	@# The layer has no awscrt, with which botocore would sign differently. Subprocesses inherit the variable.
	BOTO_DISABLE_CRT=true $(BIN)/python -m tests.bench

mutants: .venv/.tools  ## Plant faults and see whether the tests notice; ARGS=--help lists the options
	$(UV) pip install --quiet --compile-bytecode --require-hashes -r requirements/mutants.txt
	$(BIN)/python -m tests.mutants $(ARGS)

openapi: .venv/.runtime  ## Write docs/openapi.json from the API's structs
	$(BIN)/python -m functions.events_api.openapi > docs/openapi.json

lock: $(UV)  ## Pin the dependencies anew after a change to pyproject.toml
	$(COMPILE) pyproject.toml --group dev -o requirements/dev.txt
	$(COMPILE) pyproject.toml --no-annotate -c requirements/dev.txt -o requirements/runtime.txt
	$(COMPILE) --group layer --no-annotate -c requirements/dev.txt -o requirements/layer.txt
	$(COMPILE) --group bench --no-annotate -c requirements/dev.txt -o requirements/bench.txt
	$(COMPILE) --group mutants --no-annotate -c requirements/dev.txt -o requirements/mutants.txt

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit("Postfach needs Python 3.11 or newer." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)

.venv/.runtime: pyproject.toml requirements/runtime.txt | $(UV)
	$(UV) pip install --quiet --compile-bytecode --require-hashes -r requirements/runtime.txt
	$(UV) pip install --quiet --no-deps --editable .
	@touch $@

.venv/.tools: .venv/.runtime requirements/dev.txt
	$(UV) pip install --quiet --compile-bytecode --require-hashes -r requirements/dev.txt
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
