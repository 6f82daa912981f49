"""Names survive every encoding that people save in."""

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
    return [person.name for person in read_roster(data).people]


@pytest.mark.parametrize(
    ("encoding", "samples"),
    [
        ("big5", TRADITIONAL),
        ("cp1252", WESTERN),
        ("mac_roman", ["José García", "Jürgen Müller"]),
        ("utf-8", SIMPLIFIED + TRADITIONAL + WESTERN + ELSEWHERE),
        ("cp1251", ["Иван Петров"]),
        ("shift_jis", ["さくら"]),
    ],
)
def test_one_name_under_an_english_header_is_enough(encoding, samples):
    read = [names(f"id,name\r\n1,{name}\r\n".encode(encoding))[0] for name in samples]
    assert read == samples


@pytest.mark.parametrize(
    ("encoding", "samples"),
    [
        ("gb18030", SIMPLIFIED),
        ("gb18030", SIMPLIFIED[:3]),
        ("gb18030", TRADITIONAL),
        ("cp949", ["김민준", "이서연", "박지훈"]),
        ("cp1250", ["Jiří Novák", "Tomáš Dvořák", "Šárka Černá"]),
        ("cp1254", ["Işıl Şahin", "Çağrı Doğan", "Ayşe Yılmaz"]),
    ],
)
def test_a_small_class_is_read_in_its_local_encoding(encoding, samples):
    rows = "".join(f"{number},{name}\r\n" for number, name in enumerate(samples))
    assert names(f"id,name\r\n{rows}".encode(encoding)) == samples


def test_the_only_accent_may_be_at_the_end_of_a_long_file():
    rows = "".join(f"{number},Ann Lee\n" for number in range(20_000))
    assert names(f"id,name\n{rows}last,José".encode())[-1] == "José"


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "gb18030"])
def test_a_byte_order_mark_is_optional(encoding, mark):
    assert names(f"{mark}学号\t姓名\n1\t张一".encode(encoding)) == ["张一"]


def test_big5_with_chinese_headings():
    assert names("學號,姓名,郵箱\n1,許功蓋,a@x.tw".encode("big5")) == ["許功蓋"]


def test_bytes_that_are_not_text_are_refused():
    with pytest.raises(InputError, match="encoding of this text is unclear"):
        read_roster(bytes(range(256)))
