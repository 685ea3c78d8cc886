import pytest

from verifier.core.joint.refits import Refits


@pytest.fixture
def no_enumeration(monkeypatch):
    """Small instances then get the bound and the search that large ones do."""
    monkeypatch.setattr(Refits, "levels", lambda self, choices: [None])
