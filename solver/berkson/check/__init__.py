"""The checker: the only code, with `graph` and `core`, that an answer asks anyone to trust.

It replays evidence and never searches, and it imports neither search code nor Z3.
"""

from berkson.check.answers import certify, check_answer, check_counterexample
from berkson.check.derivations import check_derivation

__all__ = ["certify", "check_answer", "check_counterexample", "check_derivation"]
