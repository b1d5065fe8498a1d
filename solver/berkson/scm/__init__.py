"""Structural causal models, and Chen, Zoeter and Mooij's operation that conditions one on selection."""

from berkson.scm.counterexamples import counterexample_models
from berkson.scm.finite import FiniteModel
from berkson.scm.linear import LinearModel
from berkson.scm.model import Mediation, StructuralModel
from berkson.scm.questions import Result
from berkson.scm.reading import parse_model

__all__ = [
    "FiniteModel",
    "LinearModel",
    "Mediation",
    "Result",
    "StructuralModel",
    "counterexample_models",
    "parse_model",
]
