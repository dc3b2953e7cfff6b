"""What a step marks as being worked on."""

from fmdesk.scenes.catalogue import draw_scene
from tests.scenes.programs import drawing_of, of
from tests.support import make_case, script


def marked_before_returning(context, subject, call):
    side, found = drawing_of(context, make_case(script(subject, f"check('one', {call}, 0)")))
    recording = side.recording(context)
    step = found.finals[0].at(recording.snapshot(len(recording) - 2))
    return of(draw_scene(found.scene, step), "in_hand", None)


def test_a_record_that_holds_a_row_is_not_that_row(context):
    subject = """
def solve(boxes):
    node = {'x': 0, 'y': 0, 'depth': 0, 'held': [boxes[0]]}
    one = boxes[1]
    return 0
"""
    marks = marked_before_returning(context, subject, "solve([[1, 2, 4, 6], [5, 5, 9, 8], [7, 1, 8, 3]])")
    assert [mark["label"] for mark in marks] == ["one"]


def test_a_list_of_three_channels_is_not_the_first_of_them(context):
    subject = "def solve(channels):\n    live = [1, 2, 3]\n    ch = 3\n    return 0\n"
    call = "solve([[1, 'G', True], [2, 'R', True], [3, 'Y', True]])"
    alone = marked_before_returning(context, subject.replace("[1, 2, 3]", "[]"), call)
    assert len(alone) == 1
    assert marked_before_returning(context, subject, call) == alone
