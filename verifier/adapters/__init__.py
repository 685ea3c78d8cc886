"""Models that another library fitted, as an encoder and a check of agreement around our own exact fit."""
