"""Ways to a derivation, one module each. None is trusted: the checker replays what they find."""
