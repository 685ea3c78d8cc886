"""Wrong labels, for which the greedy algorithm gives exact answers."""
