"""The small readers on damaged copies of their seeds. tests/formats does the same for cases."""

import contextlib
import json
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fmdesk.formats.arguments import parse_arguments
from fmdesk.model.errors import FmdeskError, FormatError
from fmdesk.model.outcome import Argument
from fmdesk.runner.decode import from_python
from tests.fuzz.mutate import mutate
from tests.fuzz.readers import TARGETS


def seeds(name):
    return [seed.encode() if isinstance(seed, str) else seed for seed in TARGETS[name].seeds()]


@pytest.mark.parametrize("name", TARGETS)
def test_each_fuzz_target_reads_its_first_seed(name):
    TARGETS[name].run(seeds(name)[0])


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["rings", "arguments", "patch", "stored", "quixbugs"])
@settings(max_examples=100)
@given(st.integers(0, 2**32))
def test_damaged_input_raises_only_our_error(name, seed):
    rng = random.Random(seed)
    data = bytearray(rng.choice(seeds(name)))
    if data.startswith((b"{", b"[")) and rng.random() < 0.7:
        mutate(document := json.loads(data), rng)
        data = json.dumps(document).encode()
    else:
        start, donor = rng.randrange(len(data)), rng.randrange(len(data))
        data[start : start + rng.randrange(8)] = rng.choice([data[donor : donor + 8], rng.randbytes(2), b""])
    with contextlib.suppress(FmdeskError):
        TARGETS[name].run(bytes(data))


@pytest.mark.parametrize("text", ["a = Counter([1, 2])", "a = set({1: 2})"])
def test_a_container_cannot_be_filled_from_one_with_other_keys(text):
    with pytest.raises(FormatError, match="is not written as"):
        parse_arguments(text, (Argument("a", from_python(Counter())),))
