"""`make bench`: run times side by side. docs/reference/performance.md has the method and the figures."""
