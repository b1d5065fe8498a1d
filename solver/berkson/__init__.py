"""Berkson says what can be recovered from a selected sample, and proves its answer.

The names listed in `__init__.pyi` load on first use, so that `--help` never waits for numpy or Z3.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
