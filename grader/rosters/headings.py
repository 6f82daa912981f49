"""What a column's heading means, in English or Chinese."""

import re
import unicodedata
from enum import Enum, auto
from typing import NamedTuple


class Field(Enum):
    LOGIN = auto()
    EMAIL = auto()
    STUDENT_NUMBER = auto()
    LMS_ID = auto()
    NAME = auto()
    GIVEN_NAME = auto()
    FAMILY_NAME = auto()
    ROLE = auto()


class Meaning(NamedTuple):
    """Of two headings for one field, the less vague one wins: "Student ID" beats "ID"."""

    field: Field
    vagueness: int


# Folded headings: the plain ones, then the vague ones.
_HEADINGS = {
    Field.LOGIN: (
        "username login loginid loginname sisloginid netid 用户名 用戶名 用户名称 用戶名稱 "
        "使用者名稱 登录名 登入名稱 账号 帐号 帳號 賬號 登录账号 登入帳號 使用者帳號",
        "user userid account 账户 帳戶",
    ),
    Field.EMAIL: (
        "email emailaddress emailid studentemail 邮箱 郵箱 电子邮箱 電子郵箱 电子邮件 電子郵件 "
        "邮箱地址 郵箱地址 邮件地址 郵件地址 电子邮件地址 電子郵件地址 电邮 電郵 電郵地址 "
        "電子信箱 電子郵件信箱 信箱 email地址",
        "mail emails schoolemail universityemail 邮件 郵件",
    ),
    Field.STUDENT_NUMBER: (
        "studentnumber studentid studentno studentnum studentidnumber idnumber sisuserid sid "
        "matriculationnumber matricno 学号 學號 学生学号 學生學號 学生编号 學生編號 学籍号 "
        "学工号 学号工号 學生證號 学生证号 学生id 學生id id号",
        "id 工号 工號",
    ),
    Field.LMS_ID: ("lmsid canvasid canvasuserid", ""),
    Field.NAME: (
        "name fullname studentname 姓名 学生姓名 學生姓名 全名",
        "student names displayname 学生 學生 中文姓名 中文名",
    ),
    Field.GIVEN_NAME: ("firstname givenname givennames forename 名 名字", "first"),
    Field.FAMILY_NAME: ("lastname surname familyname 姓 姓氏", "last"),
    Field.ROLE: ("role roles courserole 角色", "身份 身分"),
}
_MEANINGS = {
    heading: Meaning(field, vagueness)
    for field, groups in _HEADINGS.items()
    for vagueness, group in enumerate(groups)
    for heading in group.split()
}
_LONGEST = 80
_NOT_A_WORD = re.compile(r"[\W_]+")
_REMARK = re.compile(r"[(（][^\d()（）]*[)）]\s*$")  # With digits it is a Canvas assignment.
_LATIN = re.compile(r"[a-z]+")


def fold(text: str) -> str:
    """Drop what people vary freely: case, width, spacing and punctuation."""
    return _NOT_A_WORD.sub("", unicodedata.normalize("NFKC", text).casefold())


def meaning_of(heading: str) -> Meaning | None:
    if len(heading) > _LONGEST or "@" in heading:
        return None
    folded = fold(heading.replace("#", "no") if heading.rstrip().endswith("#") else heading)
    if meaning := _MEANINGS.get(folded) or _bilingual(folded):
        return meaning
    meaning = _MEANINGS.get(fold(_REMARK.sub("", heading)))
    return Meaning(meaning.field, meaning.vagueness + 2) if meaning else None


def _bilingual(folded: str) -> Meaning | None:
    chinese = _MEANINGS.get(_LATIN.sub("", folded))
    english = _MEANINGS.get("".join(_LATIN.findall(folded)))
    return chinese if chinese and english and chinese.field is english.field else None
