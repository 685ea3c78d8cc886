"""The papers' claims as executable checks, beside the Lean proofs."""
