"""What a notebook shows for each kind of result."""

import pytest

import verifier
from tests.report.pages import AWKWARD, CLASSES, NEW, X, audited, awkward_result, panel_frame, read


@pytest.fixture
def shown(tmp_path):
    def parsed(subject):
        (tmp_path / "cell.html").write_text(subject._repr_html_(), encoding="utf-8")
        return read(tmp_path / "cell.html")

    return parsed


def test_a_result_shows_its_counts_and_its_most_fragile(shown):
    result = verifier.fit(X, CLASSES).certify(NEW, verifier.LabelErrors(6))
    cell, frame = shown(result), result.to_frame().set_index("id")
    assert f"{result.summary['fragile']} fragile" in cell.text
    ids = [text for row in cell.rows for text in row if text in frame.index]
    assert frame.loc[ids, "fewest_errors"].tolist() == frame["fewest_errors"].nsmallest(10).tolist()


def test_users_text_stays_text(shown):
    result, _ = awkward_result()
    model, errors = verifier.fit(X.set_axis([f"{AWKWARD[1]} {id}" for id in X.index]), CLASSES), verifier.LabelErrors(6)
    for subject in (
        result,
        verifier.simulate(result, "1%", samples=20),
        verifier.curve(model, NEW, {AWKWARD[1]: errors}, box=False),
        verifier.recheck(model, NEW, errors, 2),
        audited(panel_frame(AWKWARD[1]), label_sets={2020: ["a", "b"]}),
    ):
        cell = shown(subject)
        assert cell.rows
        assert not cell.all("script") + cell.all("img")
