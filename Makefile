PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint data

demo: $(INSTALLED)
	@cat fixtures/demo.txt && echo
	@$(BIN)/bridging predict fixtures/demo.txt --to text

test: $(INSTALLED)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

data:
	$(PYTHON) scripts/fetch_data.py

# AllenNLP comes without its dependencies, because its pins exclude current PyTorch.
$(INSTALLED): setup.cfg setup.py constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[train,ray,dev]'
	$(BIN)/pip install --no-deps allennlp==2.10.1 allennlp-models==2.10.1
	touch $@
