"""The trusted core: a bug here can give a false verdict. Arrays in, bounds out (docs/architecture.md).

A mark such as L5 or B2 cites a numbered step in docs/proofs: L in error-bound.md, and B in beyond-labels-bounds.md.
"""
