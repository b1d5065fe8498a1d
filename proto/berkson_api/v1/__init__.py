"""The schema, and the stubs that `proto/generate.py` makes from it."""
