"""The command lines whose results are recorded. They run in a copy of inputs/ and the release's files/."""

COLUMNS = "--id person --features income,years,branch"
CLASSES = f"--label approved --positive yes {COLUMNS}"
AMOUNTS = f"--label wage {COLUMNS}"
TWO = f"train.csv new.csv {CLASSES}"
WAGES = f"train.csv new.csv {AMOUNTS}"
TIE = "tie-train.csv tie-new.csv --label approved --id person"
PANEL = "panel.csv --id person --time year"
SUSPECTS = "suspects train.csv --label approved --probabilities p_"

# What users keep: each command leaves the file that it names.
WRITERS = {
    "audit.json": f"audit {PANEL} --label actual --carry-forward --pi 0.3 --resamples 20 --save audit.json",
    "suspects.json": f"{SUSPECTS} --id person --output suspects.json",
    "suspects-by-position.json": f"{SUSPECTS} --output suspects-by-position.json",
    "suspects.csv": f"{SUSPECTS} --id person --output suspects.csv",
    "verified.csv": f"recheck {TWO} --budget 2 --count 2 --output verified.csv",
}

CERTIFICATES = {
    "two-classes": f"certify train.csv unseen.csv {CLASSES} --budget 10% --where years>=2 --standardize",
    "many-classes": f"certify train.csv new.csv --label grade {COLUMNS} --budget 1",
    "amounts": f"certify {WAGES} --delta=-1:2 --epsilon 0.6 --budget 2 --weight weight --ridge 1/3",
    "box": f"certify {TWO} --budget 1 --method box",
    "group-budgets": f"certify {TWO} --budget 3 --budget-by branch --group-budget north=1 --group-budget south=20%",
    "verified": f"certify {TWO} --budget 2 --verified verified.csv --suspects suspects.json",
    "coefficients": f"coefficients train.csv {AMOUNTS} --delta 3 --budget 4",
    "gap": f"gap {WAGES} --delta 3 --budget 4 --group branch=north",
    "contrast": f"contrast train.csv {AMOUNTS} --delta 3 --budget 4 --ridge 0 --category branch=north "
    "--against branch=south",
    "beyond-labels": f"certify {TWO} --errors spurious.toml",
}

# Each is recorded as JSON and as CSV.
RESULTS = {
    **CERTIFICATES,
    "by-group": f"certify train.csv unseen.csv {CLASSES} --budget 2 --by branch --fail-on fragile",
    "only": f"certify {TWO} --budget 2 --only Bo,Ada --direction demote --arithmetic rational",
    "threshold": f"certify {WAGES} --delta 2 --threshold 17 --budget all --no-intercept --categorical branch",
    "interval": f"certify {TWO} --budget 1 --arithmetic interval --precision 100 --threshold 1/4",
    "float": f"certify {TWO} --budget 1 --arithmetic float",
    "tie": f"certify {TIE} --budget 1 --arithmetic rational",
    "tie-unknown": f"certify {TIE} --budget 1 --arithmetic interval --fail-on not-robust",
    "regional": "certify regional.csv regional.csv --label approved --id person --budget 1 --encoding cp1252 "
    "--decimal comma --na ? --empty-cells drop",
    "abstain": f"certify {TWO} --budget 2 --remedy abstain",
    "best-case": f"certify {TWO} --budget 2 --remedy best-case --prefer yes",
    "random-errors": f"certify {TWO} --budget 2 --random-errors 10% --samples 200 --seed 1 --confidence 90%",
    "saved-audit": f"certify {TWO} --budget 2 --audit audit.json",
    "suspects-csv": f"certify {TWO} --budget all --suspects suspects.csv",
    "suspects-by-position": f"certify {TWO} --budget all --suspects suspects-by-position.json",
    "errors-labels": f"certify {TWO} --errors labels.toml",
    "errors-listed": f"certify {TWO} --errors listed.toml",
    "errors-features": f"certify {TWO} --errors features.toml --only Bo",
    "errors-missing": f"certify {TWO} --errors missing.toml --only =Cy",
    "errors-together": f"certify {WAGES} --task regression --epsilon 1 --errors together.toml",
    "one-coefficient": f"coefficients train.csv {CLASSES} --budget 2 --only income",
    "curve": f"curve {TWO} --budgets 1,10%",
    "curve-by-group": f"curve {TWO} --budgets 2 --by branch --no-box --direction promote",
    "tune": f"tune train.csv validation.csv {CLASSES} --budget 1 --ridges 1,100,10000",
    "tune-amounts": f"tune train.csv validation.csv {AMOUNTS} --budget 1 --delta 2 --epsilon 0.3 --ridges 1,30 "
    "--max-loss 20%",
    "recheck": f"recheck {TWO} --budget 2 --count 2",
    "audit-truth": f"audit {PANEL} --label recorded --truth actual --pi 0.1 --label-sets label-sets.csv "
    "--resamples 20 --seed 1 --fail-on fails",
    "audit-by-group": f"audit {PANEL} --label actual --carry-forward --rename separated=single --pi 0.5 --by branch "
    "--max-lag 1 --resamples 0",
    "audit-probabilities": f"audit {PANEL} --label recorded --probabilities p_ --pi 0.2 --metric worst-class "
    "--resamples 0",
    "suspects": f"{SUSPECTS} --id person",
}


def originals(command):
    """The options with which `check` compares a certificate with the files of the command that wrote it."""
    _, train, second, *_ = command.split()
    return f"--train {train}" + ("" if second.startswith("--") else f" --decisions {second}")
