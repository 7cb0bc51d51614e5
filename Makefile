PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: demo test bench gallery gl

demo: .venv/installed gl
	$(BIN)/replaykit demo -o demo.mp4

test: .venv/installed-dev gl
	@sh scripts/install-test-tools.sh
	$(BIN)/python -m compileall -q replaykit sim tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/replaykit verify sample_replays
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --dist worksteal

bench: .venv/installed-bench gl
	for name in film_speed $${REPLAYKIT_DATA:+art_speed mujoco_costs} film_costs drawing_costs terrain_costs long_renders adapter_costs replay_costs long_matches bake_costs live_costs fog_costs player_speed skirmish_scaling director_coverage; do $(BIN)/python benchmarks/$$name.py || exit; done
	$(BIN)/python benchmarks/director_reels.py $${KARTS:+--karts "$$KARTS"}

gallery: .venv/installed-dev gl
	$(BIN)/python docs/gallery/make.py

gl: .venv/installed
	@sh scripts/install-gl.sh $(BIN)/python

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("replaykit needs Python 3.11 or newer: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) '.[$*]'
	@touch $@
