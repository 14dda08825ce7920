PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-clients test-mcp test-faults lint docs bench compiled

demo: .venv/installed
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

test: lint
	$(BIN)/pytest -n auto

# The real Claude Code, Codex and Gemini CLI, against a scripted model on loopback.
test-clients: .venv/installed-dev .venv/clients/installed
	TRUEUP_CLIENTS_DIR=.venv/clients $(BIN)/pytest tests/real_clients

# The official MCP Inspector and conformance suite, against a real server.
test-mcp: .venv/installed-dev .venv/checkers/installed
	TRUEUP_CHECKERS_DIR=.venv/checkers $(BIN)/pytest tests/server/test_conformance.py

# The fault tests at full length: 200 kills, a lock held for 10 s, and much more fuzzing.
test-faults: .venv/installed-dev
	TRUEUP_KILLS=40 TRUEUP_LOCK_SECONDS=10 TRUEUP_FUZZ=3000 $(BIN)/pytest -n auto tests/faults

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/python docs/commands.py > docs/commands.md
	$(BIN)/python docs/example.py > docs/example.md
	$(BIN)/python tests/checks/reference.py

# Beside the peers, which it installs. Needs Node.js. Any other: make bench-scale, and so on.
bench: compiled
	$(BIN)/python benchmarks/peers.py .venv/peers

bench-%: compiled
	$(BIN)/python benchmarks/$*.py

# As an installed copy is.
compiled: .venv/installed-dev
	@$(BIN)/python -m compileall -q src

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed

.venv/clients/installed: tests/real_clients/install.sh | $(BIN)/python
	sh $< $(@D)
	@touch $@

.venv/checkers/installed: tests/server/install_checkers.sh | $(BIN)/python
	sh $< $(@D)
	@touch $@
