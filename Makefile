# Every target sets up its own virtual environment.
PYTHON ?= python3
WORKERS ?= auto

.PHONY: demo test test-oldest lint browser

demo: .venv-demo/ready
	.venv-demo/bin/evocf demo

test: .venv/ready browser
	.venv/bin/pytest -n $(WORKERS)

test-oldest: .venv-oldest/ready browser
	.venv-oldest/bin/pytest -n $(WORKERS)

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

browser:
	@sh .ci/install-chromium

.venv-demo/ready: INSTALL =
.venv/ready: INSTALL = --group test --group lint
.venv-oldest/ready: INSTALL = --group test --constraint .ci/oldest.txt
.venv-oldest/ready: .ci/oldest.txt
.venv-demo/ready .venv/ready .venv-oldest/ready: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet "pip>=25.1"
	$(@D)/bin/python -m pip install --quiet --editable . $(INSTALL)
	touch $@
