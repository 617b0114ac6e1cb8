"""What `bridging predict --ray` writes and refuses. One worker here stands in for the cluster."""

import csv
from contextlib import nullcontext

import pytest
from filelock import FileLock

from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import read_documents
from bridging_plugin.integrations.cluster import prediction
from bridging_plugin.integrations.cluster.prediction import COLUMN, Request, Worker, pack, unpack
from bridging_plugin.integrations.cluster.shards import ShardFolder, cut
from bridging_plugin.resolver import Resolver
from tests.answers.texts import boat


@pytest.fixture(autouse=True)
def annotated(monkeypatch):
    """The numbers of the shards that were annotated. The last finishes first."""
    numbers = []

    def annotate(shards, request, settings, jobs, threads):
        worker = Worker(request, settings, threads=1)
        for shard in reversed(list(shards)):
            numbers.append(shard.number)
            yield unpack(worker({COLUMN: [pack(shard)]})[COLUMN][0])

    monkeypatch.setattr(prediction, "connect", lambda address: nullcontext())
    monkeypatch.setattr(prediction, "_annotate", annotate)
    monkeypatch.setattr("torch.set_num_threads", lambda count: None)
    return numbers


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def contents(folder):
    return {file.name: file.read_text() for file in sorted(folder.glob("part-*"))}


def one_line(result):
    status, output, errors = result
    assert (status, output, errors.count("\n")) == (1, "", 1)
    return errors


def test_a_rerun_does_only_the_missing_shards(predict, texts, out, annotated):
    assert predict(texts, "-o", out, "--ray") == (0, "", "")
    whole = contents(out)
    assert "".join(whole.values()) == predict(texts)[1]
    assert [d.id for d in read_documents(out)] == [d.id for d in read_documents(texts)]

    draft = out / ".part-0000001.jsonl.0f3a.partial"  # As a kill leaves it.
    (out / "part-0000001.jsonl").rename(draft)
    (out / "part-0000004.jsonl").unlink()
    for missing in ([4, 1], []):
        annotated.clear()
        assert predict(texts, "-o", out, "--ray") == (0, "", "")
        assert (annotated, contents(out)) == (missing, whole)


def test_results_of_other_inputs_models_or_options_are_never_mixed(
    predict, texts, out, tiny_archive, tmp_path
):
    predict(texts, "-o", out, "--ray")
    (out / "part-0000000.jsonl").unlink()
    before = contents(out)
    other = tmp_path / "other.tar.gz"
    other.write_bytes(tiny_archive.read_bytes() + bytes(8))
    for options, cause in [
        ([texts, "--model", other], "other settings (model)"),
        ([texts, "--threshold", 0.9], "other settings (threshold)"),
        ([texts, "--to", "csv"], "other settings (output format)"),
        ([texts / "b.jsonl", texts], f"2.jsonl differs, at or after {texts / 'a.jsonl'}:1"),
        (["--text", "Rain."], "these end before part-0000001.jsonl"),
    ]:
        assert cause in one_line(predict(*options, "-o", out, "--ray"))
        assert contents(out) == before
    (out / ".manifest.json").write_text("[")
    assert "is damaged" in one_line(predict(texts, "-o", out, "--ray"))


def test_bad_records_are_treated_as_in_one_process(predict, texts, out):
    with (texts / "a.jsonl").open("a") as file:
        file.write('{"text": 5}\n')
    assert one_line(predict(texts, "-o", out, "--ray")) == predict(texts)[2]
    assert contents(out) == {}

    status, output, errors = predict(texts, "--skip-bad")
    assert "skipped 1 bad document" in errors
    assert predict(texts, "--skip-bad", "-o", out, "--ray") == (status, "", errors)
    assert "".join(contents(out).values()) == output


def test_each_shard_of_a_table_has_its_header(predict, texts, out, tmp_path):
    with (tmp_path / "in.csv").open("w", newline="") as file:
        rows = [["body"], *([document.text] for document in read_documents(texts))]
        csv.writer(file, delimiter=";").writerows(rows)
    command = [tmp_path / "in.csv", "--column", "body", "--delimiter", ";", "--to", "csv"]
    predict(*command, "-o", out, "--ray")
    rows = [row for text in contents(out).values() for row in csv.DictReader(text.splitlines())]
    assert rows == list(csv.DictReader(predict(*command)[1].splitlines())) != []


def test_a_writer_warns_once_for_all_shards(predict, texts, out):
    errors = predict(texts, "--to", "conll", "-o", out, "--ray")[2]
    assert errors.count("cannot hold bridging links") == 1


def test_a_workers_error_takes_one_line(predict, texts, out, monkeypatch):
    wrong = ["--threshold", 2]
    assert one_line(predict(texts, *wrong, "-o", out, "--ray")) == predict(texts, *wrong)[2]

    def fail(*_, **__):
        raise MemoryError("out of memory\nand much else")

    monkeypatch.setattr(Resolver, "pipe", fail)
    errors = one_line(predict(texts, "-o", out, "--ray"))
    assert f"{texts / 'b.jsonl'}:5: a worker failed" in errors
    assert "MemoryError: out of memory" in errors


def test_a_node_with_another_model_is_refused(predict, texts, out, monkeypatch):
    models = iter("ab")
    monkeypatch.setattr(Request, "settings", lambda _: {"model": next(models)})
    assert "another model or version" in one_line(predict(texts, "-o", out, "--ray"))


def test_options_that_cannot_work(predict, texts, out, tmp_path):
    (tmp_path / "file").touch()
    for options, cause in [
        (["--ray"], "name a folder for them with -o"),
        (["--jobs", 2], "add --ray"),
        (["--ray", "-o", texts / "out"], "would be read as part of"),
        (["--ray", "-o", tmp_path], "holds other files"),
        (["--ray", "-o", tmp_path / "file"], "cannot make this folder"),
        (["--ray", "-o", out, "--device", "cuda:1"], "Ray gives each worker its GPU"),
        (["--ray", "-o", out, "--model", tmp_path / "none.tar.gz"], "no such archive"),
    ]:
        assert cause in one_line(predict(texts, *options))
    assert not out.exists()
    out.mkdir()
    with FileLock(out / ".lock"):
        assert "another run is writing here" in one_line(predict(texts, "-o", out, "--ray"))


def test_a_worker_includes_the_packages_and_takes_the_precision(predict, texts, out, monkeypatch):
    included, precisions, load = [], [], Resolver.load

    def load_noting_precision(*arguments, precision, **options):
        precisions.append(precision)
        return load(*arguments, **options)

    monkeypatch.setattr(
        "bridging_plugin.integrations.cluster.prediction.include_package", included.append
    )
    monkeypatch.setattr(Resolver, "load", load_noting_precision)
    options = (texts, "--include-package", "colorsys", "--precision", "float32")
    assert predict(*options, "-o", out, "--ray")[0] == predict(*options)[0] == 0
    assert (included, precisions) == (["colorsys"], ["float32", "float32"])
    assert "other settings (precision)" in one_line(predict(texts, "-o", out, "--ray"))


def test_a_writers_options_shape_the_shards_and_must_not_change(tmp_path):
    def run(**options):
        folder = ShardFolder(tmp_path / "out", "explicit", {}, options)
        with folder.claimed():
            for shard in list(folder.unfinished(cut([boat()]))):
                folder.write(shard)

    run(replace=True)
    assert "Ana sailed the boat home" in (tmp_path / "out/part-0000000").read_text()
    with pytest.raises(BridgingError, match="other settings"):
        run(replace=False)
