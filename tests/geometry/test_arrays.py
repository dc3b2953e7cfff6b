"""Values whose contents only their own library can give."""

import numpy as np

from fmdesk.child.freeze import Freezer
from fmdesk.child.thaw import Thawer
from tests.scenes.programs import given, of, picture_of


def test_an_array_of_pairs_is_read_and_comes_back_as_an_array():
    array = np.array([[0, 0], [8, 1], [9, 6], [4, 9], [0, 0]])
    assert of(picture_of(given(a=array)), "input", "points") == [array.tolist()]
    freezer = Freezer()
    frozen = freezer.freeze(array)
    back = Thawer(freezer.nodes, {}, {}).thaw(frozen)
    assert (type(back), back.tolist()) == (np.ndarray, array.tolist())
