PYTHON ?= python3
THREADS ?= 1
BIN := .venv/bin
INSTALLED := .venv/installed
LOG := .venv/install.log
LOGGED = >> $(LOG) 2>&1 || { cat $(LOG) >&2; exit 1; }

.PHONY: demo test lint data benchmark

demo: $(INSTALLED)
	@cat fixtures/demo.txt && echo
	@$(BIN)/bridging predict fixtures/demo.txt -o demo.jsonl
	@$(BIN)/bridging convert demo.jsonl --to text
	@$(BIN)/bridging convert demo.jsonl -o demo.html
	@echo && echo "Open demo.html to see the links drawn."

test: $(INSTALLED)
	@OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

data:
	$(PYTHON) scripts/fetch_data.py

benchmark: $(INSTALLED)
	$(BIN)/python benchmarks/speed.py "$(or $(GUMBRIDGE_DIR),data/gumbridge)/train" --threads $(THREADS) --write docs/results.md

# AllenNLP comes without its dependencies, because its pins exclude current PyTorch.
$(INSTALLED): setup.cfg setup.py constraints.txt
	@$(PYTHON) -m venv .venv
	@: > $(LOG)
	@echo "Installing the package and its dependencies, which takes a few minutes (log: $(LOG))"
	@$(BIN)/pip install --constraint constraints.txt --editable '.[train,documents,ray,serve,dev]' $(LOGGED)
	@echo "Installing AllenNLP"
	@$(BIN)/pip install --no-deps allennlp==2.10.1 allennlp-models==2.10.1 $(LOGGED)
	@touch $@
