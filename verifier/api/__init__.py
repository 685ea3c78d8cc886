"""The Python interface: from the user's tables and words to the core's arrays, and back."""
