# Each target sets up what it needs in .venv. Pass options to the build as ARGS="--quick".
PYTHON ?= python3
RUN := .venv/bin/python -m
INSTALL := $(RUN) pip install --disable-pip-version-check --quiet --no-compile -c constraints.txt
# Python compiles what it imports, which is a small part of what is installed.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: book pdf lab test test-all lint

book: .venv/book.done
	$(RUN) surrolab build $(ARGS)

pdf: .venv/pdf.done
	$(RUN) surrolab build --pdf $(ARGS)

lab: .venv/lab.done
	$(RUN) jupyterlab notebooks

test: .venv/dev.done
	$(RUN) pytest -n 2 $(ARGS)

test-all: .venv/dev.done
	$(RUN) pytest -n 2 -m "" $(ARGS)

lint: .venv/dev.done
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	.venv/bin/lint-imports

.venv/book.done: pyproject.toml constraints.txt
	@echo "Installing surrolab into .venv; the first time takes about a minute."
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/%.done: .venv/book.done
	$(INSTALL) -e ".[$*]"
	touch $@
