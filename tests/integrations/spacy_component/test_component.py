import multiprocessing
import pickle
import shutil

import pytest
import spacy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bridging_plugin import BridgingError, Resolver
from bridging_plugin.errors import BridgingWarning
from tests.conftest import ROOT
from tests.mock_reviewer import KEY, review_server  # noqa: F401

# The tiny model knows these by heart, from `fixtures/gumbridge/dev`.
CABIN = (
    "Omar rented a cabin with his sister. The door was stuck, so they pushed it. "
    "The moon rose over another cabin."
)
SCHOOL = (
    "A school closed on Friday. The teachers wrote a letter to their pupils. "
    "The first page praised the school."
)
CABIN_LINKS = [("The door", "a cabin"), ("another cabin", "a cabin")]
TEXTS = [CABIN, "", " \n", SCHOOL, "Rain"]


def pipeline(model, base=None, **config):
    nlp = base or spacy.blank("en")
    nlp.add_pipe("bridging", config={"model": str(model), **config})
    return nlp


@pytest.fixture(scope="module")
def nlp(tiny_archive):
    return pipeline(tiny_archive)


def links(doc):
    return [(link.anaphor.text, link.antecedent.text) for link in doc._.bridging]


def assert_same(docs, nlp, texts):
    for doc, single in zip(docs, map(nlp, texts), strict=True):
        assert doc.to_json()["spans"] == single.to_json()["spans"]
        assert links(doc) == links(single)
        scores = [link.score for link in single._.bridging]
        assert [link.score for link in doc._.bridging] == pytest.approx(scores, abs=1e-4)


def test_it_finds_the_annotated_links_statuses_and_chains(nlp):
    doc = nlp(CABIN)
    assert links(doc) == CABIN_LINKS
    statuses = {span.text: span.label_ for span in doc.spans["mentions"]}
    assert [statuses[text] for text in ("Omar", "The door", "it")] == ["new", "bridging", "old"]
    groups = [group for key, group in doc.spans.items() if key.startswith("coref_clusters_")]
    chains = [[span.text for span in group] for group in groups[:2]]
    assert chains == [["Omar", "his"], ["The door", "it"]]


@pytest.mark.parametrize("text", ["", " \n"])
def test_a_doc_without_words_gets_empty_layers(nlp, text):
    doc = nlp(text)
    assert (doc._.bridging, list(doc.spans["mentions"])) == ([], [])


@settings(max_examples=10)
@given(st.data())
def test_white_space_tokens_are_kept_and_change_no_link(nlp, data):
    gaps = st.sampled_from([" ", "  ", "\t", "\r\n", "\xa0", " \u200b "])
    text = "".join(data.draw(gaps) + word for word in CABIN.split()) + data.draw(gaps)
    doc = nlp(text)
    assert [token.text for token in doc] == [token.text for token in nlp.make_doc(text)]
    cleaned = [[" ".join(t.replace("\u200b", "").split()) for t in link] for link in links(doc)]
    assert list(map(tuple, cleaned)) == CABIN_LINKS


def test_pipe_hands_the_resolver_whole_batches(nlp, monkeypatch):
    sizes, pipe = [], Resolver.pipe

    def counting(resolver, documents, **options):
        documents = list(documents)
        sizes.append(len(documents))
        return pipe(resolver, documents, **options)

    monkeypatch.setattr(Resolver, "pipe", counting)
    docs = list(nlp.pipe(TEXTS, batch_size=3))
    assert sizes == [3, 2]
    assert_same(docs, nlp, TEXTS)


def test_forked_workers_agree_and_use_one_thread(tiny_archive):
    @spacy.Language.component("count_threads")
    def count_threads(doc):
        doc.user_data["threads"] = torch.get_num_threads()
        return doc

    nlp, threads = pipeline(tiny_archive), torch.get_num_threads()
    nlp.add_pipe("count_threads")
    nlp(CABIN)
    torch.set_num_threads(2)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("spacy.language.mp", multiprocessing.get_context("fork"))
            docs = list(nlp.pipe(TEXTS, n_process=2, batch_size=2))
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    assert {doc.user_data["threads"] for doc in docs} == {1}
    assert_same(docs, nlp, TEXTS)


def test_spawned_workers_agree(nlp, monkeypatch):
    assert links(nlp(CABIN)) == CABIN_LINKS  # The model is loaded when it is pickled.
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context("spawn"))
    assert_same(list(nlp.pipe(TEXTS, n_process=2)), nlp, TEXTS)


def test_a_saved_pipeline_needs_neither_its_archive_nor_its_folder(tiny_archive, tmp_path):
    archive = shutil.copy(tiny_archive, tmp_path / "mine.tar.gz")
    nlp = pipeline(archive)
    archive.unlink()
    nlp.to_disk(tmp_path / "saved")
    loaded = spacy.load(tmp_path / "saved")
    shutil.rmtree(tmp_path / "saved")
    assert links(loaded(CABIN)) == CABIN_LINKS

    rebuilt = spacy.blank("en").from_config(loaded.config).from_bytes(loaded.to_bytes())
    assert links(rebuilt(CABIN)) == CABIN_LINKS


def test_the_threshold_is_saved_and_can_be_overridden(tiny_archive, tmp_path):
    pipeline(tiny_archive, threshold=1).to_disk(tmp_path)
    assert links(spacy.load(tmp_path)(CABIN)) == []
    loaded = spacy.load(tmp_path, config={"components.bridging.threshold": 0.5})
    assert links(loaded(CABIN)) == CABIN_LINKS


def test_errors_name_the_users_file(nlp, tmp_path):
    with pytest.raises(BridgingError, match="typo.tar.gz: cannot read this archive"):
        pipeline(tmp_path / "typo.tar.gz")(CABIN)
    nlp.to_disk(tmp_path)
    saved = tmp_path / "bridging" / "model.tar.gz"
    saved.write_text("half a download")
    with pytest.raises(BridgingError) as error:
        list(spacy.load(tmp_path).pipe([CABIN]))
    assert str(error.value).startswith(f"{saved}: damaged")
    saved.unlink()
    with pytest.raises(BridgingError, match="missing from the saved pipeline"):
        spacy.load(tmp_path)


def test_only_the_bad_document_of_a_batch_goes_to_the_error_handler(tiny_archive, monkeypatch):
    monkeypatch.setattr("bridging_plugin.resolver.MAX_TOKENS", 5)
    nlp, failed = pipeline(tiny_archive), []
    nlp.set_error_handler(lambda name, component, docs, error: failed.extend(d.text for d in docs))
    assert [doc.text for doc in nlp.pipe(["Snow", CABIN, "Rain"])] == ["Snow", "Rain"]
    assert failed == [CABIN]


def test_ignoring_errors_does_not_hide_a_wrong_setting(tiny_archive):
    nlp = pipeline(tiny_archive, threshold=7)
    nlp.set_error_handler(spacy.util.ignore_error)
    with pytest.raises(BridgingError, match="threshold is 7"):
        list(nlp.pipe(TEXTS))


def reviewed(server):
    v1 = ROOT / "tests/release/v1"
    review = server and {"url": server.url, "model": "judge", "ask_below": 1, "retries": 0}
    return pipeline(v1 / "cascade.tar.gz", encoder=str(v1.parent / "encoder"), review=review)


def test_a_saved_pipeline_reviews_and_holds_no_key(review_server, tmp_path):  # noqa: F811
    nlp = reviewed(review_server)
    nlp.to_disk(tmp_path)
    plain = spacy.load(tmp_path, config={"components.bridging.review": None})
    assert plain(CABIN)._.bridging and not review_server.keys
    assert "judge" in [link.confirmed_by for link in spacy.load(tmp_path)(CABIN)._.bridging]
    assert review_server.keys == [f"Bearer {KEY}"]
    nlp(CABIN)
    stored = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    stored += [nlp.to_bytes(), pickle.dumps(nlp.get_pipe("bridging"))]
    assert not any(KEY.encode() in content for content in stored)


def test_a_failed_review_drops_no_link_or_document_in_silence(review_server):  # noqa: F811
    nlp, review_server.status = reviewed(review_server), 500
    nlp.set_error_handler(spacy.util.ignore_error)
    with pytest.warns(BridgingWarning, match="status 500"):
        (doc,) = nlp.pipe([CABIN])
    assert links(doc) == links(reviewed(None)(CABIN)) != []
    review_server.status = 401
    with pytest.raises(BridgingError, match="check the key"):
        list(nlp.pipe([CABIN]))


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"key": KEY}, "BRIDGING_REVIEW_KEY"),
        ({"url": f"http://me:{KEY}@127.0.0.1/v1"}, "BRIDGING_REVIEW_KEY"),
        ({"url": f"http://127.0.0.1/v1?api-version=1&api-key={KEY}"}, "BRIDGING_REVIEW_KEY"),
        ({"api_key": KEY}, "has no 'api_key'"),
    ],
)
def test_a_key_in_the_config_is_refused_and_not_quoted(more, cause):
    nlp = spacy.blank("en")
    with pytest.raises(BridgingError, match=cause) as error:
        pipeline("fast", nlp, review={"url": "http://127.0.0.1/v1", "model": "judge"} | more)
    assert KEY not in str(error.value) + nlp.config.to_str()


def test_it_works_beside_a_trained_pipeline(tiny_archive):
    nlp = pytest.importorskip("en_core_web_sm").load()
    before = nlp(CABIN).to_json()
    doc = pipeline(tiny_archive, nlp)(CABIN)
    assert links(doc) == CABIN_LINKS
    assert [link.anaphor.root.text for link in doc._.bridging] == ["door", "cabin"]
    assert {key: doc.to_json()[key] for key in before} == before


def test_context_and_alternatives_reach_the_model():
    v1 = ROOT / "tests/release/v1"
    settings = {"encoder": str(v1.parent / "encoder"), "threshold": 0.0, "alternatives": 1}
    nlp = pipeline(v1 / "cascade.tar.gz", context="a pot", **settings)
    own = nlp.make_doc(CABIN)
    own._.bridging_context = "a kettle"
    docs = list(nlp.pipe([CABIN, own]))
    assert [doc._.bridging_document.context.text for doc in docs] == ["a pot", "a kettle"]
    own._.bridging_context = ""
    assert max(len(link.alternatives) for link in nlp(own)._.bridging) == 1
