import gc
import sys

import pytest

from bridging_plugin.training import runs
from bridging_plugin.training.experiments import Experiment
from tests.tiny import encoder_block


@pytest.fixture(autouse=True)
def frozen_heap():
    """Each training collects garbage, and going through the libraries' objects doubles its time."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def trained_folders(monkeypatch, request):
    """Trains in this process instead of in children, and lists the folders trained.

    Outside their own tests, it leaves out the estimates, which cost as much as so short a run.
    """
    if request.path.name != "test_estimates.py":
        monkeypatch.setattr(Experiment, "estimate", lambda *_: None)
    folders = []

    def spawn(config, folder, log, threads):
        folders.append(folder)
        arguments = sys.argv
        try:
            runs.train_here(config, folder)
        except SystemExit as error:
            raise RuntimeError(str(error)) from error
        finally:
            sys.argv = arguments

    monkeypatch.setattr(runs, "train_in_child", spawn)
    return folders


@pytest.fixture(scope="session")
def small(tiny_encoder):
    """Overrides that make any of the paper's configs quick."""
    return {
        "model.encoder": encoder_block(tiny_encoder),
        "model.context": {"lstm_size": 4, "lstm_layers": 2},
        "model.pairs.hidden_size": 8,
        "trainer.num_epochs": 1,
    }


@pytest.fixture(scope="session")
def three_folds():
    return {"dataset_reader.folds.count": 3, "validation_dataset_reader.folds.count": 3}
