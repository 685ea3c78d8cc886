"""A new user's first steps, for `make lowest`. It runs the installed package, and needs no test tool."""

import contextlib
import re
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from packaging.requirements import Requirement
from packaging.version import Version
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.executable).with_name("verifier")
OPTIONS = ["--label", "approved", "--id", "applicant", "--budget", "1%", "--format", "csv"]


def confirm_lowest(extras):
    """A resolver passes over a bound that conflicts with another, which would leave that bound untested."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = project["dependencies"] + [line for extra in extras for line in project["optional-dependencies"][extra]]
    for requirement in map(Requirement, declared):
        (lowest,) = (bound.version for bound in requirement.specifier if bound.operator == ">=")
        installed = version(requirement.name)
        assert Version(installed) == Version(lowest), f"{requirement} is declared, but {installed} is installed"


def applicants():
    random = np.random.default_rng(0)
    people = pd.DataFrame({"applicant": [f"A{number}" for number in range(330)]})
    people["income"], people["race"] = random.normal(50, 12, 330).round(1), random.choice(["Black", "White"], 330)
    people["approved"] = np.where(people["income"] + random.normal(0, 8, 330) > 50, "yes", "no")
    return people[:300], people[300:].drop(columns="approved")


def example(language, containing):
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "README.md").read_text("utf-8"), re.M | re.S)
    return next(block for block in blocks if containing in block)


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def run_command_line(train, new):
    train.to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    script = f'verifier() {{ "$0" "$@"; }}\n{example("sh", "verifier certify")}'
    assert "Certificate accepted: 30 claims" in output("sh", "-ec", script, PROGRAM)
    assert "<svg" in Path("report.html").read_text("utf-8")

    train.to_parquet("train.parquet", index=False)
    # Only the test tools can write a workbook, and reading one must not need them.
    to_workbook = "import pandas; pandas.read_csv('train.csv').to_excel('train.xlsx', index=False)"
    output(ROOT / ".venv" / "bin" / "python", "-c", to_workbook)
    results = {output(PROGRAM, "certify", file, "new.csv", *OPTIONS) for file in Path().glob("train.*")}
    assert len(results) == 1, "the same table gives different results in different formats"

    refused = subprocess.run([PROGRAM, "certify", "train.csv"], capture_output=True, encoding="utf-8", check=False)
    assert (refused.returncode, "Missing argument" in refused.stderr) == (2, True), refused.stderr


def run_python(train, new):
    X, y, X_new = train[["income", "race"]], train["approved"], new[["income", "race"]]
    columns = make_column_transformer((StandardScaler(), ["income"]), (OneHotEncoder(), ["race"]))
    names = {"pipeline": make_pipeline(columns, RidgeClassifier()).fit(X, y), "X": X, "y": y, "X_new": X_new}
    exec(example("python", "from_sklearn"), names)
    frame = names["result"].to_frame()
    assert frame["decision"].tolist() == names["pipeline"].predict(X_new).tolist()
    assert set(frame["verdict"]) == {"robust", "fragile"}
    assert len(names["result"].witness(0)) == frame["fewest_errors"][0]


if __name__ == "__main__":
    confirm_lowest(sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run_command_line(*applicants())
        run_python(*applicants())
    print("The README's examples run on the lowest declared versions.")
