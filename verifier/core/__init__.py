"""The trusted core: a bug here can give a false verdict. Arrays in, bounds out (docs/architecture.md)."""
