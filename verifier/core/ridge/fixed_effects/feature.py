"""A column of the user's table that is absorbed."""

from verifier.core.feature import Feature


class AbsorbedFeature(Feature):
    """Each of its levels has an intercept that is not penalised, and no column."""

    @property
    def columns(self) -> tuple[str, ...]:
        return ()
