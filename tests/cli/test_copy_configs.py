from pathlib import Path

import pytest
from allennlp.common import Params

from bridging_plugin.cli.main import main

ISNOTES = "training_config/isnotes.jsonnet"


def test_the_copied_configs_use_the_copied_fixtures(tmp_path):
    assert main(["copy-configs", str(tmp_path / "new")]) == 0
    data = Path(Params.from_file(tmp_path / "new" / ISNOTES)["train_data_path"])
    assert data == tmp_path / "new/fixtures/isnotes"
    assert len(list(data.glob("ISAnnotationWithoutTrace/*.xml"))) == 10


def test_an_edited_config_is_kept_and_read(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("training_config").mkdir()
    Path(ISNOTES).write_text("{ mine: 1 }")
    assert main(["copy-configs"]) == 0
    assert "kept the 1 that" in capsys.readouterr().err
    assert Params.from_file(ISNOTES).as_dict() == {"mine": 1}


def test_a_file_is_no_folder(tmp_path, capsys):
    (tmp_path / "notes").touch()
    assert main(["copy-configs", str(tmp_path / "notes")]) == 1
    assert "notes: this is a file" in capsys.readouterr().err


def test_without_a_copy_the_shipped_configs_are_read(tmp_path, monkeypatch, fixtures):
    monkeypatch.chdir(tmp_path)
    config = Params.from_file(ISNOTES, '{"trainer.num_epochs": 7}')
    assert Path(config["train_data_path"]) == fixtures / "isnotes"
    assert config["trainer"]["num_epochs"] == 7
    with pytest.raises(FileNotFoundError, match="typo.jsonnet: no such config here, or in"):
        Params.from_file("training_config/typo.jsonnet")
