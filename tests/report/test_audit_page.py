"""An audit's warnings, next steps and words, on the page and in the terminal."""

import io

import pandas as pd
import pytest

import verifier
from tests.report.pages import audited, panel_frame, read
from verifier.report.audit_text import write_audit_text
from verifier.report.layout import Page


def with_accuracies(*right, **options):
    """Of 100 people, so many have the right label in each year. The last ten are at a site of their own."""
    rows = [
        (person, 2020 + year, "a", "a" if person < number else "b", "far" if person >= 90 else "near")
        for year, number in enumerate(right)
        for person in range(100)
    ]
    frame = pd.DataFrame(rows, columns=["person", "year", "given", "truth", "site"])
    return audited(frame, label_sets={2020: ["a", "b"]}, **options)


@pytest.fixture
def shown(tmp_path):
    def made(audit):
        verifier.write_report(audit, tmp_path / "audit.html")
        write_audit_text(Page(stream := io.StringIO()), audit)
        return read(tmp_path / "audit.html"), " ".join(stream.getvalue().split())

    return made


def colours(root):
    return [tile.attributes["class"] for tile in root.all("header")[0].all("li")]


@pytest.mark.parametrize(
    ("right", "by", "warning"),
    [
        (
            (98, 60, 40, 65, 97),
            None,
            "not steady: it went from 98.0% at 2020 to 40.0% at 2022, a change of 58.0 points",
        ),
        ((30, 30, 30), None, "Many labels are wrong: at 2020, only 30 of 100 (30.0%) were right"),
        ((100, 95), "site", "By site, it fails for 'far'"),
    ],
)
def test_verdicts_that_would_reassure_wrongly_have_a_warning_beside_them(shown, right, by, warning):
    audit = with_accuracies(*right, by=by)
    root, text = shown(audit)
    assert audit.fairness.verdict == "necessary conditions hold"
    assert warning in root.all("header")[0].text
    assert text.index(warning) < text.index("Completeness")
    assert colours(root) == ["robust", "unknown", "unknown"]


def test_steady_good_labels_have_no_warning(shown):
    root, text = shown(with_accuracies(98, 96, 97))
    assert colours(root) == ["robust"] * 3
    assert "Warning" not in text


def test_the_limit_has_one_form_and_each_column_its_own_name(shown):
    root, text = shown(audited(panel_frame(), label_sets={2020: ["a", "b"]}, by="site"))
    for words in (root.text, text):
        assert "limit of 10 points" in words
        assert not any(unclear in words for unclear in ("π", "\\", "came true", "change rate"))
        assert "Add 'other' to the labels on offer" in words.partition("What to do next")[2]
        assert "Confirm each label again before it is 1 year old" in words
    for table in root.all("table"):
        titles = [title.text for title in table.all("th")]
        assert len(set(titles)) == len(titles)
