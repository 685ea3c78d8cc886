"""`make bench`: run times side by side. docs/performance.md has the method and the figures."""
