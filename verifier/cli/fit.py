"""`verifier fit`."""

from pathlib import Path
from typing import Annotated

from verifier.cli.console import STARTING, check_side_files, show_notes, working
from verifier.cli.options import (
    OUTPUT,
    ColumnOptions,
    ErrorOptions,
    FileOptions,
    ModelOptions,
    Train,
    TrainingOptions,
    VerifiedFiles,
    option,
)
from verifier.tables.text import count, printable

Save = Annotated[Path, option("--save", "FILE.verifier", OUTPUT, "Where to save it. It holds the training data.")]


def fit(
    *,
    train: Train,
    columns: ColumnOptions,
    model: ModelOptions,
    verified: VerifiedFiles = None,
    files: FileOptions,
    save: Save,
) -> None:
    """Save a model, to give to other commands in place of TRAIN.

    The file stands in for the training table and for the options of the columns and the model. For amounts, add --task
    regression. TRAIN may itself be a saved model, to which --verified adds labels that were checked.

    \b
      verifier fit train.csv --label approved --id applicant --save march.verifier
      verifier certify march.verifier today.csv --budget 1%
    """
    with working(STARTING):
        from verifier.api import saved
        from verifier.api.model import fitted_of
        from verifier.cli.error_spec import ErrorSpec
        from verifier.cli.training import Training
        from verifier.tables.container import SUFFIX, is_saved_model
    options = TrainingOptions(
        train=train, columns=columns, errors=ErrorOptions(verified=verified), model=model, files=files
    )
    check_side_files({"--save": (save, SUFFIX)}, [None if is_saved_model(train) else train, *(verified or ())])
    with working("Fitting"):
        training = Training(options, ErrorSpec([]))
        fitted = training.to_save()
        saved.save(fitted, save)
    show_notes([*training.table.source.notes, *fitted.assumptions.sentences()])
    noun = "column" if fitted.kernel else "coefficient"
    size = f"{count(fitted.rows.count, 'row')} and {count(len(fitted.coefficient_names), noun)}"
    print(printable(f"Saved {save}: {training.task} on {size}. {saved.NOTICE}"))
    for name, digest in fitted_of(training.model).fingerprints.items():
        print(f"Fingerprint of the {name}: {digest}")
