"""Models, error models, the greedy algorithm, the box and their results."""
