import json
import random
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bridging_plugin import BridgingError, Document, Mention, Resolver
from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.formats.jsonl import to_json
from bridging_plugin.network.archive import read_archive
from tests.conftest import ROOT
from tests.test_resolver import assert_same
from tests.tiny import cascade_config, learning, save_learned

PASSAGES = "bridging_plugin.systems.cascade.features"
NO_TRAINING = {"trainer.optimizer": {"type": "sgd", "lr": 0}, "trainer.num_epochs": 1}


@pytest.fixture(scope="module")
def archive(tiny_encoder, tmp_path_factory):
    return save_learned("cascade", tiny_encoder, tmp_path_factory.mktemp("cascade"))


@pytest.fixture(scope="module")
def resolver(archive):
    return Resolver.load(archive)


@pytest.fixture(scope="module")
def gold(fixtures):
    return list(read_documents(fixtures / "gumbridge/dev"))


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_it_learns_two_documents(train, tiny_encoder, gold, fixtures, allennlp, capsys, tmp_path):
    data = fixtures / "gumbridge/dev"
    archive = train(learning(cascade_config(tiny_encoder, data, epochs=1)), tmp_path / "run")
    capsys.readouterr()
    allennlp("evaluate", archive, data)
    metrics = json.loads(capsys.readouterr().out)
    for name in ("resolution_f1", "is_accuracy", "conll"):
        assert metrics[name] > 0.7 and metrics[f"end_to_end_{name}"] > 0.7, name
    wanted, found = (
        {(d.id, k.anaphor.extent, kind) for d in side for k in d.bridging for kind in k.types}
        for side in (gold, Resolver.load(archive).pipe(gold))
    )
    assert len(wanted & found) > 0.5 * len(wanted | found)


def test_learned_weights_give_back_their_documents_with_their_types(
    archive, resolver, gold, fixtures, allennlp, capsys
):
    capsys.readouterr()
    allennlp("evaluate", archive, fixtures / "gumbridge/dev")
    metrics = json.loads(capsys.readouterr().out)
    for name in ("resolution_f1", "is_accuracy", "conll"):
        assert metrics[name] == metrics[f"end_to_end_{name}"] == 1
    for document in gold:
        types = [
            {link.anaphor.extent: set(link.types) for link in side.bridging}
            for side in (document, resolver(document))
        ]
        assert types[0] == types[1]


@settings(max_examples=20)
@given(st.data())
def test_a_batch_gives_what_single_calls_do(resolver, gold, data):
    words = gold[0].tokens + gold[1].tokens
    cuts = st.tuples(st.integers(0, len(words)), st.integers(0, 60))
    texts = [" ".join(words[at : at + n]) for at, n in data.draw(st.lists(cuts, max_size=5))]
    for text, result in zip(texts, resolver.pipe(texts), strict=True):
        assert_same(result, resolver(text))


@pytest.mark.parametrize("gold_mentions", [True, False])
def test_links_and_entities_cross_passages(archive, gold, monkeypatch, gold_mentions):
    resolver = Resolver.load(archive, threshold=0)
    monkeypatch.setattr(f"{PASSAGES}.SEGMENT_TOKENS", 12)
    whole = list(resolver.pipe(gold, gold_mentions=gold_mentions))
    monkeypatch.setattr(f"{PASSAGES}.PASSAGE_TOKENS", 12)
    for first, second in zip(whole, resolver.pipe(gold, gold_mentions=gold_mentions), strict=True):
        assert_same(first, second)
    assert max(k.anaphor.start - k.antecedent.start for d in whole for k in d.bridging) > 12


@pytest.mark.parametrize("threshold", [0, 0.2, 0.9])
def test_statuses_links_and_entities_agree(archive, fixtures, threshold):
    resolver = Resolver.load(archive, threshold=threshold)
    results = list(resolver.pipe(read_documents(fixtures / "gumbridge"), gold_mentions=True))
    assert any(result.bridging for result in results)
    for result in results:
        anaphors = [link.anaphor for link in result.bridging]
        assert anaphors == [m for m in result.mentions if m.status in ("bridging", "comparative")]
        later = {m.extent for cluster in result.clusters for m in cluster[1:]}
        assert later == {m.extent for m in result.mentions if m.status == "old"}
        assert all(link.anaphor.entity != link.antecedent.entity for link in result.bridging)


def test_a_threshold_only_filters(archive, fixtures, capsys):
    def predict(*options):
        command = ["predict", str(fixtures / "gumbridge"), "--model", str(archive), *options]
        assert main([*command, "--device", "cpu", "--threads", str(torch.get_num_threads())]) == 0
        lines = capsys.readouterr().out.splitlines()
        return [link for line in lines for link in json.loads(line)["bridging"]]

    everything, strict = predict("--threshold", "0"), predict("--threshold", "0.6")
    assert [] != strict == [link for link in everything if link["score"] >= 0.6] != everything


@pytest.mark.parametrize("gold_mentions", [True, False])
def test_no_gold_label_reaches_a_prediction(resolver, gold, gold_mentions):
    generator = random.Random(0)
    mentions = [replace(m, entity=generator.randrange(3), status="old") for m in gold[0].mentions]
    scrambled = replace(gold[0], mentions=mentions, bridging=[], split_antecedents=None)
    assert_same(*resolver.pipe([gold[0], scrambled], gold_mentions=gold_mentions))


def test_given_mentions_keep_their_order_and_may_outrun_a_segment(resolver, monkeypatch):
    monkeypatch.setattr(f"{PASSAGES}.SEGMENT_TOKENS", 2)
    mentions = [Mention(2, 3, extra={"note": 1}), Mention(0, 4), Mention(0, 3)]
    result = resolver(
        Document("d", [["a", "", "c"], [], ["d"]], mentions=mentions), gold_mentions=True
    )
    assert [(m.start, m.end, m.extra) for m in result.mentions] == [
        (2, 3, {"note": 1}),
        (0, 4, {}),
        (0, 3, {}),
    ]
    assert all(mention.status for mention in result.mentions)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 20}, "from 0 to 1"),
        ({"device": "cuda:99"}, "cannot use the device 'cuda:99'"),
    ],
)
def test_bad_options(archive, options, message):
    with pytest.raises(BridgingError, match=message):
        Resolver.load(archive, **options)


def test_awkward_and_unlabelled_documents_train(train, tiny_encoder, tmp_path):
    spans = [{"start": start, "end": start + 1} for start in range(3)]
    link = {"anaphor": 2, "antecedent": 0}
    records = [
        {"text": "", "mentions": [], "bridging": []},
        {"text": "Rain.", "mentions": [], "bridging": []},
        {"text": "Rain.", "mentions": spans[:1], "bridging": []},
        {"sentences": [["a", "b"]], "mentions": spans[:2]},
        {"sentences": [["", "\u200b"], ["x" * 200]], "mentions": spans, "bridging": [link]},
    ]
    data = write(tmp_path / "data.jsonl", records)
    config = cascade_config(tiny_encoder, data, epochs=2)
    config["data_loader"]["batch_size"], config["model"]["attention_features"] = 1, False
    config["model"]["gated_features"] = False
    archive = train(config, tmp_path / "run")
    assert all(weights.isfinite().all() for weights in read_archive(archive).weights.values())
    results = list(Resolver.load(archive).pipe(read_documents(data), gold_mentions=True))
    assert [len(result.mentions) for result in results] == [0, 0, 1, 2, 3]
    assert {m.status for result in results for m in result.mentions} == {None}


class TestAdaptation:
    @pytest.fixture
    def adapt(self, allennlp, archive, tmp_path, monkeypatch):
        def run(records, overrides):
            monkeypatch.setenv("BRIDGING_DATA", str(write(tmp_path / "own.jsonl", records)))
            overrides = json.dumps({"model.base": str(archive)} | overrides)
            config = ROOT / "training_config/adapt.jsonnet"
            allennlp("train", config, "-s", tmp_path / "run", "-o", overrides)
            return tmp_path / "run/model.tar.gz"

        return run

    def test_without_learning_it_is_the_base(self, adapt, resolver, gold):
        # One document has fewer labels than the base, and counts them in another order.
        adapted = adapt([to_json(gold[1])], NO_TRAINING)
        assert "base" not in read_archive(adapted).config["model"]
        # The tiny base has seen too few tokens for its input statistics to be fixed yet.
        result, expected = Resolver.load(adapted)(gold[0]), resolver(gold[0])
        assert [(m.extent, m.entity, m.status) for m in result.mentions] == [
            (m.extent, m.entity, m.status) for m in expected.mentions
        ]
        assert [k.types for k in result.bridging] == [k.types for k in expected.bridging] != []

    def test_other_statuses_and_types(self, adapt, gold):
        names = {"old": "given"} | dict.fromkeys(["bridging", "comparative"], "mediated/bridging")
        records = [to_json(document) for document in gold]
        for record in records:
            for mention in record["mentions"]:
                mention["status"] = names.get(mention["status"], "new")
            for link in record["bridging"]:
                link["types"] = ["part"]
        archive = adapt(records, {})
        roles = {"bridging_labels": ["mediated/bridging"], "old_label": "given"}
        stored = read_archive(archive).config["model"]
        assert (stored["status"], stored["partial_mentions"]) == (roles, False)
        result = Resolver.load(archive)(gold[0])
        assert [m.status for m in result.mentions] == [m["status"] for m in records[0]["mentions"]]
        assert {tuple(link.types) for link in result.bridging} == {("part",)}

    def test_links_alone_teach_a_new_link_and_keep_the_other_mentions(self, adapt, resolver, gold):
        before = resolver(gold[0])
        first, *_, last = [m for m in before.mentions if m.status == "new"]
        mentions = [{"start": m.start, "end": m.end} for m in (first, last)]
        record = {"sentences": gold[0].sentences, "mentions": mentions}
        record["bridging"] = [{"anaphor": 1, "antecedent": 0}]
        overrides = {"trainer.num_epochs": 40, "trainer.optimizer.lr": 0.003}
        result = Resolver.load(adapt([record], overrides))(gold[0])
        (link,) = result.bridging
        assert link.anaphor.extent == last.extent
        assert first.extent in [m.extent for m in result.clusters[link.antecedent.entity]]
        assert len(result.mentions) >= 0.8 * len(before.mentions)

    def test_a_config_wins_over_the_data(self, adapt, gold):
        given = {"model.status.old_label": "new", "model.partial_mentions": True}
        archive = adapt([to_json(gold[0])], NO_TRAINING | given)
        stored = read_archive(archive).config["model"]
        assert (stored["status"]["old_label"], stored["partial_mentions"]) == ("new", True)
        assert stored["language"] == "en"

    def test_an_unknown_key_is_named(self, adapt, gold):
        with pytest.raises(SystemExit, match="correction_passes"):
            adapt([to_json(gold[0])], NO_TRAINING | {"correction_passes": 16})

    def test_the_trial_scores_what_it_never_saw_and_its_threshold_is_archived(
        self, adapt, gold, tmp_path, monkeypatch
    ):
        monkeypatch.setattr("bridging_plugin.training.adaptation.best_threshold", lambda *_: 0.33)
        records = [to_json(document) for document in gold]
        for record in records:
            record["bridging"].pop()
        archive = adapt(records, NO_TRAINING)
        metrics = json.loads((tmp_path / "run/metrics.json").read_text())
        assert (metrics["corrections"], metrics["corrections_held"]) == (2, 0)
        assert metrics["held_out_resolution_before"] < 1 > metrics["held_out_resolution_after"]
        assert read_archive(archive).config["model"]["decoding"]["threshold"] == 0.33

    def test_a_base_of_another_type_is_refused(self, adapt, gold, tiny_archive):
        with pytest.raises(SystemExit, match="is a constrained_mtl model"):
            adapt([to_json(gold[0])], {"model.base": str(tiny_archive)})
