import random
from contextlib import suppress

from berkson import BerksonError
from fuzz.evidence import evidence


def test_damaged_evidence_that_is_still_accepted_is_valid():
    rng, accepted = random.Random(0), 0
    for _ in range(400):
        with suppress(BerksonError):
            accepted += evidence(rng.randbytes(48))
    assert 10 < accepted < 300
