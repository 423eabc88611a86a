# Every target sets up its own virtual environment.
PYTHON ?= python3
WORKERS ?= auto
EXTRAS = app,exact,parquet,skops
QUICK = -m "not browser and not experiment"

.PHONY: demo test test-quick test-oldest lint docs pictures browser benchmark

demo: .venv-demo/ready
	.venv-demo/bin/evocf demo

test: .venv/ready browser
	.venv/bin/pytest -n $(WORKERS) $(ARGS)

test-quick: .venv/ready
	.venv/bin/pytest -n $(WORKERS) $(QUICK) $(ARGS)

test-oldest: .venv-oldest/ready
	.venv-oldest/bin/pytest -n $(WORKERS) $(QUICK) $(ARGS)

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
	npx --yes @biomejs/biome@2.6.11 ci --error-on-warnings

docs: .venv/ready
	.venv/bin/sphinx-build --fail-on-warning --fresh-env --quiet docs build/docs
	@echo "Open build/docs/index.html"

pictures: .venv/ready browser
	.venv/bin/python -m docs.draw $(ARGS)

benchmark: .venv-peers/ready
	.venv-peers/bin/python experiments/benchmark.py $(ARGS)

browser:
	@sh .ci/install-browsers

.venv-demo/ready: INSTALL = .
.venv/ready: INSTALL = ".[$(EXTRAS)]" --group test --group lint --group docs
.venv-oldest/ready: INSTALL = ".[$(EXTRAS)]" --group test --constraint .ci/oldest.txt
.venv-oldest/ready: .ci/oldest.txt
.venv-demo/ready .venv/ready .venv-oldest/ready: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet "pip>=25.1"
	$(@D)/bin/python -m pip install --quiet --editable $(INSTALL)
	touch $@

# NICE asks for numpy 1 and pandas 1, but runs on these.
.venv-peers/ready: pyproject.toml experiments/peers/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --editable . -r experiments/peers/requirements.txt
	$(@D)/bin/python -m pip install --quiet --no-deps NICEx==0.2.3
	touch $@
