PYTHON ?= python3
BIN := .venv/bin
JOBS ?= auto
TEST_TOOLS := duckdb hypothesis pandas pg8000 pyarrow pymysql pytest pytest-xdist xlsxwriter

# The newest scikit-learn needs a newer Python than the oldest that fewest supports.
NEWEST ?= >=3.12
FACING_SCIKIT_LEARN := tests/engines/test_logistic.py tests/engines/test_steps.py tests/engines/virtual \
	tests/engines/linear/test_lda.py tests/models/test_routing.py tests/wrapper/test_refit.py \
	tests/selectors/test_own_estimators.py tests/selectors/test_ranking_selector.py \
	tests/assessment/test_own_metrics.py tests/assessment/diagnosis/test_examination.py

# Every library that fewest declares is put to work by one of these.
FACING_LIBRARIES := tests/tables tests/export tests/storage tests/core tests/cli/test_json.py \
	tests/cli/test_help.py tests/cli/test_runs.py tests/report/test_saving.py tests/api/test_result.py \
	tests/models/test_models.py tests/models/test_routing.py tests/execution/test_cluster.py \
	tests/execution/test_journal.py tests/execution/test_tasks.py tests/engines/test_logistic.py \
	tests/selectors/test_own_estimators.py

.PHONY: demo docs test test-newest test-lowest lint

demo: .venv/.installed
	$(BIN)/fewest demo

# A broken link, or any other warning, is an error.
docs: .venv/.installed-dev
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	@echo Open build/site/index.html

test: .venv/.installed-dev
	$(BIN)/pytest -q -n $(JOBS) $(TESTS)

# imbalanced-learn is left out, since it holds scikit-learn back; and so are the extras, whose
# wheels come late for a new Python.
test-newest: .venv/.installed-dev
	$(BIN)/uv venv --quiet --clear --python '$(NEWEST)' .venv/newest
	$(BIN)/uv pip install --quiet --python .venv/newest --editable . pandas pyarrow pytest pytest-xdist
	.venv/newest/bin/python -c "import sys, sklearn; print(sys.version, sklearn.__version__)"
	.venv/newest/bin/pytest -q -n $(JOBS) $(FACING_SCIKIT_LEARN)

# The lowest versions that pyproject.toml admits, and the oldest runtime that the manual names.
test-lowest: .venv/.installed-dev
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest-direct --no-annotate \
		--no-header --extra dask --extra export --extra formats pyproject.toml >.venv/lowest.txt
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/lowest -r .venv/lowest.txt \
		--editable . 'onnxruntime==1.20.*' $(TEST_TOOLS)
	.venv/lowest/bin/pytest -q -n $(JOBS) $(FACING_LIBRARIES)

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
