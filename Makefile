PYTHON ?= python3
BIN := .venv/bin
INSTALL := sh scripts/install-packages.sh
# The tests keep every core busy, so the threads of BLAS and of Mesa would only wait for each other.
ONE_THREAD := OPENBLAS_NUM_THREADS=1 LP_NUM_THREADS=0
# One more than there are cores, since many tests wait for a clock or for another process.
TEST_JOBS ?= $$(($$(nproc) + 1))

.PHONY: demo test lint lint-python lint-player samples test-tools bench gallery gl

demo: .venv/installed gl
	$(BIN)/replaykit demo -o demo.mp4

test:
	@$(MAKE) --no-print-directory --jobs 3 test-tools lint samples
	$(ONE_THREAD) $(BIN)/pytest --quiet --numprocesses $(TEST_JOBS) --dist worksteal

lint: lint-python lint-player

lint-python: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-player: node_modules/installed
	npm run --silent check

# With one job, skirmish's rules are compiled once, and the tests find them in the cache.
samples: .venv/installed-dev
	$(BIN)/python -m compileall -q replaykit sim tests
	$(BIN)/replaykit verify --jobs 1 sample_replays

# After `gl`, since only one apt-get can run at a time.
test-tools: gl
	@sh scripts/install-test-tools.sh

bench: .venv/installed-bench test-tools
	for name in film_speed $${REPLAYKIT_DATA:+art_speed mujoco_costs} encoder_quality python_costs first_frame film_costs drawing_costs terrain_costs long_renders adapter_costs replay_costs long_matches bake_costs live_costs fog_costs player_speed page_costs fuzz_zoo skirmish_scaling director_coverage; do $(BIN)/python benchmarks/$$name.py || exit; done
	$(BIN)/python benchmarks/director_reels.py $${KARTS:+--karts "$$KARTS"}

gallery: .venv/installed-dev test-tools
	$(BIN)/python docs/gallery/make.py

gl: .venv/installed
	@sh scripts/install-gl.sh $(BIN)/python

node_modules/installed: package.json | test-tools
	npm install --silent --no-package-lock --no-audit --no-fund
	@touch $@

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("replaykit needs Python 3.11 or newer: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) '.[$*]'
	@touch $@
