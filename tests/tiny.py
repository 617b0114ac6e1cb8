"""A tiny random encoder and a config to match, so that model tests need no download."""

import shutil
from pathlib import Path

import torch
from transformers import BertConfig, BertModel

from bridging_plugin.network.archive import rewrite_archive
from bridging_plugin.network.hub import portable_name

RELEASES = Path(__file__).parent / "release"


def save_encoder(folder, seed=None):
    """A two-layer BERT that spells every word in single characters. A seed draws other weights."""
    shutil.copytree(RELEASES / "encoder", folder, dirs_exist_ok=True)
    if seed is not None:
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            BertModel(BertConfig.from_pretrained(folder)).save_pretrained(folder)
    return folder


def save_learned(kind, encoder, folder):
    """A network that knows the two invented documents in `fixtures/gumbridge/dev` by heart.

    Its weights are stored, since the last digits of a long training depend on the processor.
    """
    source, archive = RELEASES / f"v1/{kind}.tar.gz", folder / "model.tar.gz"
    rewrite_archive(source, archive, encoder={"name": portable_name(str(encoder))}, language="en")
    return archive


def learning(config):
    """`config` with a training after which scores pass 0.7. Untrained, they are under 0.6."""
    trainer = config["trainer"] | {"num_epochs": 30, "grad_norm": 5, "checkpointer": None}
    changes = {"trainer": trainer, "data_loader": {"batch_size": 1, "shuffle": False}}
    return {key: own for key, own in config.items() if key != "validation_data_path"} | changes


def encoder_block(folder):
    return {
        "name": str(folder),
        "layers": [1, 2],
        "window": 48,
        "left_context": 8,
        "right_context": 8,
    }


def multitask_config(encoder, data, epochs):
    """Every part of `constrained_mtl` but the rules, trained and validated on the same data."""
    return {
        "dataset_reader": {"type": "bridging_documents"},
        "train_data_path": str(data),
        "validation_data_path": str(data),
        "model": {
            "type": "constrained_mtl",
            "encoder": encoder_block(encoder),
            "context": {
                "residual": True,
                "scope": "document",
                "lstm_size": 16,
                "lstm_layers": 1,
                "input_dropout": 0,
                "dropout": 0,
            },
            "spans": {"size": 24},
            "pairs": {"hidden_size": 24, "dropout": 0, "surface_features": True},
            "status": {
                "bridging_labels": ["bridging", "comparative"],
                "dropout": 0,
                "sees_antecedents": True,
                "informs_bridging": True,
            },
            "mention_detector": {"hidden_size": 16},
            "loss": {"kind": "likelihood", "weights": {"antecedent": 1}},
            "decoding": {"method": "entity"},
        },
        "data_loader": {"batch_size": 2, "shuffle": False},
        "trainer": {"num_epochs": epochs, "optimizer": {"type": "adam", "lr": 0.01}},
    }


def cascade_config(encoder, data, epochs):
    """Two small members, trained and validated on the same data."""
    model = {
        "type": "cascade",
        "encoder": encoder_block(encoder),
        "members": 2,
        "gated_features": True,
        "lstm_size": 16,
        "size": 32,
        "dropout": 0,
        "mention_detector": {"hidden_size": 16},
    }
    return multitask_config(encoder, data, epochs) | {"model": model}


def every_model_type(encoder, fixtures, epochs):
    """A config for each registered type, by name. The two networks train adapters."""
    data = fixtures / "gumbridge/dev"
    multitask = multitask_config(encoder, data, epochs)
    del multitask["validation_data_path"]
    multitask["model"]["encoder"]["trainable"] = {"layers": 1, "rank": 2}
    cascade = cascade_config(encoder, data, epochs)["model"]
    cascade |= {"encoder": multitask["model"]["encoder"], "decoding": {"cues": True}}
    with_syntax = multitask | {
        "dataset_reader": {"type": "isnotes", "ontonotes": str(fixtures / "isnotes_ontonotes")},
        "train_data_path": str(fixtures / "isnotes"),
    }
    briefly = multitask["trainer"] | {"num_epochs": min(epochs, 15)}
    lstm = {"type": "incremental_lstm", "word_size": 8, "hidden_size": 8, "buckets": 256}
    configs = [
        multitask | {"model": cascade},
        multitask,
        multitask
        | {
            "model": {"type": "pseudo_sentence_is", "encoder": str(encoder)},
            "data_loader": {"type": "mentions", "batch_size": 16},
            "trainer": briefly,
        },
        with_syntax
        | {"model": {"type": "rule_based", "rule_set": "bashi"}, "trainer": {"type": "no_op"}},
        multitask | {"model": lstm, "trainer": briefly},
        *(
            with_syntax | {"model": {"type": kind}, "trainer": {"type": "fit"}}
            for kind in ("collective", "cascade_collective", "rules_svm")
        ),
    ]
    return {config["model"]["type"]: config for config in configs}
