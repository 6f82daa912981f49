"""Names survive every encoding that people save in, even when a file holds just one."""

import pytest

from grader.errors import InputError
from grader.rosters import read_roster

SIMPLIFIED = [
    "张三",
    "李四",
    "王伟",
    "刘洋",
    "陈静",
    "郑伟",
    "陆平",
    "毛毛",
    "欧阳娜娜",
    "王喆",
    "阿依古丽·买买提",
    "刘䶮",
    "𠮷田",
]
TRADITIONAL = [
    "王小明",
    "陳怡君",
    "林志豪",
    "許功蓋",
    "張三",
    "李四",
    "黃淑芬",
    "蔡依林",
    "歐陽娜娜",
    "吳宗憲",
    "鄭凱",
    "劉德華",
]
WESTERN = ["José", "Renée Dupont", "Jürgen Müller", "Åsa Öberg", "João Conceição", "O’Brien", "Zoë"]
ELSEWHERE = ["Иван", "Νίκος", "Nguyễn Thị", "Łukasz", "김민수", "علي", "דן", "Şule Işık", "😀"]


def names(data):
    return [person.name for person in read_roster(data)]


@pytest.mark.parametrize(
    ("encoding", "samples"),
    [
        ("gb18030", SIMPLIFIED + TRADITIONAL),
        ("big5", TRADITIONAL),
        ("cp1252", WESTERN),
        ("mac_roman", ["José García", "Jürgen Müller"]),
        ("utf-8", SIMPLIFIED + TRADITIONAL + WESTERN + ELSEWHERE),
    ],
)
def test_one_name_under_an_english_header_is_enough(encoding, samples):
    read = [names(f"id,name\r\n1,{name}\r\n".encode(encoding))[0] for name in samples]
    assert read == samples


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "gb18030"])
def test_a_byte_order_mark_is_optional(encoding, mark):
    assert names(f"{mark}学号\t姓名\n1\t张一".encode(encoding)) == ["张一"]


def test_big5_with_chinese_headings():
    assert names("學號,姓名,郵箱\n1,許功蓋,a@x.tw".encode("big5")) == ["許功蓋"]


def test_damaged_utf8_is_refused_at_its_row():
    sound = "id,name\n" + "".join(f"{n},José Müller\n" for n in range(9))
    with pytest.raises(InputError, match="damaged") as refusal:
        read_roster(sound.encode() + b"77,Ren\xe9e\n")
    assert list(refusal.value.errors) == ["row 11"]


@pytest.mark.parametrize(("name", "encoding"), [("Иван Петров", "cp1251"), ("さくら", "shift_jis")])
def test_an_encoding_that_fits_nothing_is_refused(name, encoding):
    with pytest.raises(InputError, match="Row 2: The encoding"):
        read_roster(f"id,name\n1,{name}\n".encode(encoding))
