"""What one set of wrong labels can do to many decisions at once (docs/proofs/joint-bounds.md)."""
