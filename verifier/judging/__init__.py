"""Another certifier's claims, each confirmed, refuted or left undecided."""
