"""Record hashes, which are worked out many at a time, against hashlib's."""

import hashlib
import random

import pyarrow as pa
import pytest

from prata.bronze.records import hash_texts

TEXTS = [random.Random(size).randbytes(size) for size in (*range(300), 5000, 0, 70_000, 1)]


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary()])
@pytest.mark.parametrize("part", [slice(None), slice(0, 17), slice(55, None), slice(9, 9)])
def test_any_length_and_any_slice(kind, part):
    expected = [hashlib.sha256(text).hexdigest() for text in TEXTS[part]]
    assert hash_texts(pa.array(TEXTS, kind)[part]).to_pylist() == expected
