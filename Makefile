PYTHON ?= python3
BIN := .venv/bin

# The newest scikit-learn needs a newer Python than the oldest that fewest supports.
NEWEST ?= >=3.12
FACING_SCIKIT_LEARN := tests/engines/test_logistic.py tests/engines/test_steps.py tests/engines/virtual \
	tests/engines/linear/test_lda.py tests/models/test_routing.py tests/wrapper/test_refit.py \
	tests/selectors/test_own_estimators.py tests/selectors/test_ranking_selector.py \
	tests/assessment/test_own_metrics.py tests/assessment/diagnosis/test_examination.py

.PHONY: demo test test-newest lint

demo: .venv/.installed
	$(BIN)/fewest demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto

# imbalanced-learn is left out, since it holds scikit-learn back.
test-newest: .venv/.installed-dev
	$(BIN)/uv venv --quiet --clear --python '$(NEWEST)' .venv/newest
	$(BIN)/uv pip install --quiet --python .venv/newest --editable . pandas pyarrow pytest pytest-xdist
	.venv/newest/bin/python -c "import sys, sklearn; print(sys.version, sklearn.__version__)"
	.venv/newest/bin/pytest -q -n auto $(FACING_SCIKIT_LEARN)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[dev]"
	touch $@ .venv/.installed
