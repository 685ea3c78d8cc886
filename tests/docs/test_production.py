"""The month of docs/how-to/production.md, run in order. A `text` block is output of the block before it."""

import hashlib
import json
from pathlib import Path

from tests.docs.test_examples import blocks
from tests.docs.test_tutorial import run
from verifier.cli.examples import example_files


def test_a_month(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (_, opening), *month = blocks("docs/how-to/production.md")
    assert opening == "verifier demo\ncd verifier-demo\n"
    for name, text in example_files().items():  # the files that it leaves, without its examples
        Path(name).write_text(text, "utf-8")
    names, output = {}, ""
    for language, code in month:
        if language == "sh":
            output = "".join(map(run, code.replace("\\\n", "").splitlines()))
        elif language == "python":
            exec(code, names)
            output = capsys.readouterr().out
        else:
            assert code.strip() in output, output
    after = json.loads(Path("after.json").read_text())
    assert (after["settings"]["verified_rows"], after["settings"]["corrected_rows"]) == (30, 1)
    expected = [row["decision"] if row["verdict"] == "robust" else "refer" for row in after["decisions"][:40]]
    assert list(map(names["score"], names["applicants"][:40])) == expected
    assert "refer" in expected
    (notice,) = (page.read_text("utf-8") for page in Path("notices").iterdir())
    assert hashlib.sha256(Path("proof/certificate.json").read_bytes()).hexdigest() in notice
    assert after["settings"]["fingerprints"]["data"] in notice
    assert "After, if confirmed" in Path("recheck.html").read_text("utf-8")
