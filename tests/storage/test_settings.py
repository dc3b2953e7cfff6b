import pytest

from fmdesk.model.errors import InputError
from fmdesk.storage.settings import Settings


def test_two_windows_keep_each_others_changes():
    one, two = Settings(), Settings()
    one.set("zoom", 2)
    two.set("theme", "dark")
    one.save()
    two.save()
    assert (two.get("zoom", 0), one.get("theme", ""), one.get("theme", 0)) == (2, "dark", 0)


def test_recent_files_are_few_unique_and_newest_first(tmp_path):
    for number in (*range(12), 5):
        settings = Settings()
        settings.add_recent_file(tmp_path / str(number))
        settings.save()
    assert Settings().recent_files() == [str(tmp_path / str(n)) for n in (5, 11, 10, 9, 8, 7, 6, 4, 3, 2)]


@pytest.mark.parametrize("text", ["{", "[]", '{"format": 99, "zoom": 3}'])
def test_a_damaged_or_newer_file_is_left_alone(home, text):
    home.mkdir()
    (home / "settings.json").write_text(text)
    assert Settings().get("zoom", 1) == 1
    settings = Settings()
    settings.set("zoom", 2)
    with pytest.raises(InputError, match=r"settings\.json"):
        settings.save()
    assert (home / "settings.json").read_text() == text
