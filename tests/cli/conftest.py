from pathlib import Path

import pytest

from tests.cli.staff import NEW, TRAIN


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train.csv").write_text(TRAIN.to_csv(index=False))
    Path("new.csv").write_text(NEW.to_csv(index=False))
