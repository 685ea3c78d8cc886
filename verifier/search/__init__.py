"""Searches and guesses. A bug here can cost an answer, but not make one false: the core confirms what they propose."""
