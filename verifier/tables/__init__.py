"""Files to data frames, and data frames to a design matrix."""
