"""Reference methods that share no algorithm code with the engine."""
