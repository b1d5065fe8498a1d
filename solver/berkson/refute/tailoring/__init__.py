"""Counterexamples made to constraints. Nothing here is trusted: the checker and `inspection` test each result."""
