PYTHON ?= python3
BIN := .venv/bin
SPARRING := $(BIN)/sparring

.DEFAULT_GOAL := help
.PHONY: help setup sim test lint verilog regress formal mutate synth play bench signoff clean

help: ## List these targets; pass options on with ARGS="..."
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-9s %s\n", $$1, $$2}' Makefile

setup: ## Create .venv with the pinned packages (every target does this when needed)
	@$(PYTHON) scripts/bootstrap.py

sim: setup ## Play the bundled scenarios on the golden models and the RTL
	@$(SPARRING) run $(ARGS)

test: setup ## Run the quick tests; ARGS="-m slow" runs the rest
	@$(BIN)/pytest -q -n auto --dist worksteal -m "not slow" $(ARGS)

lint: setup ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

verilog: setup ## Write game_top.v and shop.v to build/verilog
	@$(SPARRING) export --out build/verilog $(ARGS)

regress: setup ## Check random cycles of every design, and generated card games
	@$(SPARRING) regress $(ARGS)

formal: setup ## Prove the rules, and the exported Verilog equal to the golden models
	@$(SPARRING) prove $(ARGS)

mutate: setup ## Plant faults in the design and count those that are caught
	@$(SPARRING) mutate $(ARGS)

synth: setup ## Build a bitstream for the iCEBreaker, or for BOARD=ulx3s
	@$(SPARRING) synth $(if $(BOARD),--board $(BOARD)) $(ARGS)

play: setup ## Play the game in this terminal, on the simulated RTL
	@$(SPARRING) play $(ARGS)

bench: setup ## Time searches, proofs and fixes, and poker against PokerKit (on PHH=FILE, if given)
	@$(BIN)/python bench/backends.py
	@$(BIN)/python -m bench.waits
	@$(BIN)/python -m bench.proofs
	@$(BIN)/python -m bench.protocols
	@$(BIN)/python -m bench.fixes
	@$(BIN)/python bench/poker.py $(if $(PHH),"$(PHH)")

signoff: setup ## Run every check and write build/signoff/report.html
	@$(SPARRING) signoff --make lint --make test $(ARGS)

clean: ## Remove build/
	rm -rf build
