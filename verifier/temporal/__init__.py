"""Labels over time: confident learning, panels, and the completeness, reliability and fairness predicates."""
