"""What to do about fragile decisions: choosing a budget and a penalty, re-checking labels, and remedies."""
