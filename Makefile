PYTHON ?= python3
BOARD ?= icebreaker
BIN := .venv/bin
SPARRING := $(BIN)/sparring

.DEFAULT_GOAL := help
.PHONY: help setup sim test lint verilog clean

help: ## List these targets; pass options on with ARGS="..."
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-9s %s\n", $$1, $$2}' Makefile

setup: ## Create .venv with the pinned packages (every target does this when needed)
	@$(PYTHON) scripts/bootstrap.py

sim: setup ## Play the bundled scenarios on the golden models and the RTL
	@$(SPARRING) run $(ARGS)

test: setup ## Run the test suite
	@$(BIN)/pytest -q -n auto $(ARGS)

lint: setup ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

verilog: setup ## Write game_top.v and shop.v to build/verilog
	@$(SPARRING) export --out build/verilog $(ARGS)

clean: ## Remove build/
	rm -rf build
