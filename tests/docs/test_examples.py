"""The manual's examples, run in an empty folder."""

import re
from pathlib import Path

import pandas as pd
import pytest

import verifier
from tests.cli.commands import document

ROOT = Path(__file__).parents[2]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / page).read_text("utf-8"), re.M | re.S)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_errors_file_gives_what_the_python_before_it_gives():
    names, compared = {}, 0
    for language, code in blocks("docs/how-to/beyond-labels.md"):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            command = code.removeprefix("verifier ").strip()
        else:
            Path("errors.toml").write_text(code)
            found = document(command)["decisions"]
            expected = names["model"].certify(names["new"], names["errors"], epsilon=400).to_frame()
            assert [row["verdict"] for row in found] == expected.verdict.tolist()
            for end in ("lower", "upper"):
                assert [row[end] for row in found] == pytest.approx(expected[end].tolist(), rel=1e-9)
            compared += 1
    assert compared == 5


def test_the_page_on_studies_gives_one_bracket_both_ways():
    (_, command), (_, code) = blocks("docs/how-to/studies.md")
    trial = pd.DataFrame({"treated": [1] * 60 + [0] * 60, "profit": [*range(1, 61), *[28.7] * 60]})
    trial.to_csv("trial.csv", index=False)
    names = {"verifier": verifier, "X": trial[["treated"]], "y": trial["profit"]}
    exec(code, names)
    (record,) = document(command.removeprefix("verifier ").strip())["decisions"]
    assert record["fewest_errors"] == len(names["result"].witness(0)) == 4


def test_the_python_page_runs(capsys):
    names = {}
    for _, code in blocks("docs/reference/python.md"):
        exec(code, names)
    assert str(names["result"].witness(0)) in capsys.readouterr().out


def test_the_page_on_units_runs():
    names = {}
    exec(blocks("docs/how-to/units.md")[0][1], names)
    frame = names["model"].certify(names["new"], names["errors"], threshold=names["asking"]).to_frame()
    assert frame["threshold"].tolist() == names["asking"]
    assert frame["score"].tolist() == pytest.approx([96_760, 156_370, 252_710], rel=0.03)


def test_the_page_on_judging_runs():
    names = {}
    exec(next(code for language, code in blocks("docs/how-to/judge.md") if language == "python"), names)
    assert names["judgement"].witness(0)["row"].tolist() == [0]


def test_the_page_on_kernels_runs():
    names = {}
    for language, code in blocks("docs/how-to/kernel-ridge.md"):
        if language == "python":
            exec(code, names)
    assert names["adapted"].kernel == names["model"].kernel


def test_the_page_on_statsmodels_runs():
    names = {}
    exec(next(code for language, code in blocks("docs/how-to/statsmodels.md") if language == "python"), names)
    verdicts = dict(zip(names["model"].coefficient_names, names["result"].verdicts, strict=True))
    assert (verdicts["female"], verdicts["married"]) == ("robust", "fragile")
