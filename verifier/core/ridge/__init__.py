"""Ridge regression and least squares: the fit, and a folder for each kind of error."""
