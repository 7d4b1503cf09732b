import pytest

from sparring_sim.support.errors import InputError
from sparring_sim.support.files import read_decoded, read_text

# Short, or unlike any language: a detector's guess goes wrong on these.
TEXTS = [
    "",
    "é",
    "Zoé;André\r\n82;80\r\n",
    "cœur €",
    "«é»",
    "ÀÉÈÇ",
    "x = 1 # ±5°C",
    "charset=ascii é",
]
SAVED = {
    "Windows-1252": lambda text: text.encode("cp1252"),
    "UTF-8": lambda text: text.encode(),
    "UTF-8 with BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16 LE": lambda text: f"\ufeff{text}".encode("utf-16-le"),
    "UTF-16 BE": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_text_is_read_as_saved_and_can_be_saved_the_same_way(tmp_path, saved):
    path = tmp_path / "file"
    for text in TEXTS:
        path.write_bytes(saved(text))
        assert read_text(path, 100) == text.replace("\r\n", "\n")
        decoded = read_decoded(path, 100)
        assert decoded.text == text
        assert decoded.encode(text + "1\n") == saved(text + "1\n")


@pytest.mark.parametrize("data", [b"\x81\xff", b"a\0b\0", "ab".encode("utf-16")[:-1]])
def test_other_bytes_are_refused(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match="not a text file"):
        read_text(tmp_path / "file", 100)
