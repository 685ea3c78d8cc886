"""Tables, plots and pages. This package renders and never decides."""
