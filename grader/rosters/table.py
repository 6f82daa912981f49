"""A roster as rows of text: its size limits, and what its headings, roles and statuses mean.

Every file format is first read into these rows.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal, NamedTuple

from grader.errors import InputError, Message

MEGABYTE = 2**20
MAX_FILE_BYTES = 32 * MEGABYTE
MAX_UNPACKED_BYTES = 100 * MEGABYTE
MAX_ROWS = 200_000
MAX_LINES = 2**20  # Blank rows included: a spreadsheet may save every row that it has.
MAX_LINE_LENGTH = 100_000
MAX_CELLS = 20_000_000
MAX_CELL_LENGTH = 255
MAX_TITLE_ROWS = 100
MAX_FAULTS = 20
MAX_HEADINGS = 1000


def too_many_rows() -> InputError:
    cause = Message("The file has more than {limit} rows. Split it up.", limit=MAX_ROWS)
    return InputError({"file": cause})


@dataclass(frozen=True, slots=True)
class Row:
    """A row that is not blank. One from a workbook cannot have lost a separator."""

    line: int
    cells: Sequence[str]
    from_workbook: bool = False

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def row_fault(line: int, cause: Message) -> InputError:
    return InputError({f"row {line}": Message("Row {row}: {cause}", row=line, cause=cause)})


class Field(StrEnum):
    LOGIN = auto()
    EMAIL = auto()
    STUDENT_NUMBER = auto()
    LMS_ID = auto()
    NAME = auto()
    GIVEN_NAME = auto()
    FAMILY_NAME = auto()
    ROLE = auto()
    STATUS = auto()
    SECTION = auto()


IDENTIFIERS = (Field.LOGIN, Field.EMAIL, Field.STUDENT_NUMBER, Field.LMS_ID)


class Meaning(NamedTuple):
    """Of two headings for one field, the less vague one wins: "Student ID" beats "ID"."""

    field: Field
    vagueness: int


# For each field, the plain headings and then the vague ones. They are compared after `fold`.
_HEADINGS = {
    Field.LOGIN: (
        "username login loginid loginname sisloginid netid 用户名 用戶名 用户名称 用戶名稱 "
        "使用者名稱 登录名 登入名稱 账号 帐号 帳號 賬號 登录账号 登入帳號 使用者帳號 "
        "benutzername anmeldename nomdutilisateur nombredeusuario nomedeusuário "
        "nomedousuário nomedeutilizador identificaçãodeusuário nomeutente gebruikersnaam ユーザ名 "
        "ユーザー名 логин",
        "user userid account 账户 帳戶 uid identifiant usuario 아이디",
    ),
    Field.EMAIL: (
        "email emailaddress emailid studentemail 邮箱 郵箱 电子邮箱 電子郵箱 电子邮件 電子郵件 "
        "邮箱地址 郵箱地址 邮件地址 郵件地址 电子邮件地址 電子郵件地址 电邮 電郵 電郵地址 "
        "電子信箱 電子郵件信箱 信箱 email地址 emailadresse emailadres courriel adresseemail "
        "adressedecourriel adressemail adresseélectronique correoelectrónico direccióndecorreo "
        "direccióndecorreoelectrónico endereçodeemail indirizzoemail メールアドレス 이메일 "
        "이메일주소 адресэлектроннойпочты",
        "mail emails schoolemail universityemail primaryemail 邮件 郵件 correo mél",
    ),
    Field.STUDENT_NUMBER: (
        "studentnumber studentid studentno studentnum studentidnumber idnumber sisuserid sid "
        "matriculationnumber matricno 学号 學號 学生学号 學生學號 学生编号 學生編號 学籍号 "
        "学工号 学号工号 學生證號 学生证号 学生id 學生id id号 orgdefinedid studentsisid sisid "
        "matrikelnummer matrikelnr idnummer numéroétudiant numérodétudiant nétudiant noétudiant "
        "numérodidentification matricule matrícula númerodematrícula númerodeid "
        "númerodeidentificação númerodealuno númerodoaluno númerodeestudante númerodeestudiante "
        "matricola studentnummer 学籍番号 学生番号 idナンバ 학번 matrnr teilnehmerid "
        "kursteilnehmerid codeétudiant iddeestudiante iddelestudiante iddoaluno códigodoaluno "
        "codiceidentificativo индивидуальныйномер",
        "id 工号 工號 uin registrationnumber rollnumber rollno",
    ),
    Field.LMS_ID: ("lmsid canvasid canvasuserid", ""),
    Field.NAME: (
        "name fullname studentname 姓名 学生姓名 學生姓名 全名 nomcomplet nomecompleto "
        "nombrecompleto vollständigername 氏名 성명",
        "student names displayname 学生 學生 中文姓名 中文名 nom nome nombre naam 이름",
    ),
    Field.GIVEN_NAME: (
        "firstname givenname givennames forename 名 名字 vorname prénom primeironome voornaam",
        "first имя",
    ),
    Field.FAMILY_NAME: (
        "lastname surname familyname 姓 姓氏 nachname familienname nomdefamille sobrenome apelido "
        "apellido apellidos cognome achternaam фамилия",
        "last",
    ),
    Field.ROLE: (
        "role roles courserole 角色 rolle rollen rol papel papéis ruolo",
        "身份 身分 função",
    ),
    Field.STATUS: (
        "enrollmentstatus enrolmentstatus enrollmentstate registrationstatus 选课状态 選課狀態",
        "status statut estado situação 状态 狀態 enrollment enrolment suspended withdrawn dropped",
    ),
    Field.SECTION: (
        "section sections sectionname sectionnames coursesection classsection labsection "
        "discussionsection tutorialgroup labgroup 教学班 教學班 教学班级 教學班級 教学班名称 "
        "上课班级 上課班級 分班 班别 班別 班次 übungsgruppe groupedetd sección seção turma 분반",
        "group groups groupname group1 class classname sectionno sectionnumber sectioncode sec "
        "班级 班級 班级名称 班級名稱 所在班级 所在班級 行政班 行政班级 行政班級 班号 班號 班 系级 "
        "系級 小组 小組 分组 分組 群组 群組 组别 組別 gruppe gruppen klasse groupe groupes classe "
        "grupo grupos gruppo gruppi groep groepen クラス グループ группы",
    ),
}
_LONGEST = 80
_NOT_A_WORD = re.compile(r"[\W_]+")
_REMARK = re.compile(r"[(（][^\d()（）]*[)）]\s*$")  # With digits it is a Canvas assignment.
_LATIN = re.compile(r"[a-z]+")


def fold(text: str) -> str:
    """Drop what people vary freely: case, width, accents, spacing and punctuation."""
    return _NOT_A_WORD.sub("", unicodedata.normalize("NFKD", text).casefold())


def folded_words(words: str) -> frozenset[str]:
    return frozenset(map(fold, words.split()))


_MEANINGS = {
    heading: Meaning(field, vagueness)
    for field, groups in _HEADINGS.items()
    for vagueness, group in enumerate(groups)
    for heading in folded_words(group)
}
# Moodle writes all of a person's groups under these headings, with commas between them.
GROUP_LISTS = folded_words("groups gruppen groupes grupos gruppi groepen 小组 群組 グループ группы")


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


def count_fields(row: Row) -> int:
    """How many fields the row names; 0 unless it could be a header."""
    # A title may name the class, so that word is no sign of a header.
    fields = {meaning.field for meaning in meanings_in(row).values()} - {Field.SECTION}
    # "Email, ann@example.edu" is a label and its value, as in a title.
    holds_address = any("@" in cell and " " not in cell.strip() for cell in row.cells[:2])
    return 0 if holds_address or fields.isdisjoint(IDENTIFIERS) else len(fields)


def find_header_row(rows: Iterable[Row]) -> Row | None:
    """The first row that names several fields, else the first that names one."""
    fallback = None
    for row in rows:
        count = count_fields(row)
        if count > 1:
            return row
        if count and not fallback:
            fallback = row
    return fallback


def meanings_in(row: Row) -> dict[int, Meaning]:
    headings = enumerate(row.cells[:MAX_HEADINGS])
    return {index: meaning for index, cell in headings if cell and (meaning := meaning_of(cell))}


Role = Literal["student", "ta", "instructor"]

ROLE_WORDS: dict[Role, str] = {  # From the most rights to the least.
    "instructor": "instructor teacher editingteacher professor lecturer teacherenrollment "
    "教师 教師 老师 老師 讲师 講師 教授 任课教师 授課教師 dozent dozentin trainer trainerin "
    "lehrer lehrerin enseignant enseignante professeur profesor profesora professora docente",
    "ta": "ta teachingassistant assistant tutor grader noneditingteacher taenrollment 助教 "
    "tutorin tutora tuteur tutrice monitor monitora trainerinohnebearbeitungsrecht "
    "enseignantnonéditeur profesorsinpermisodeedición",
    "student": "student students learner studentenrollment 学生 學生 学员 學員 studentin "
    "studierende studierender teilnehmer teilnehmerin étudiant étudiante élève estudiante "
    "alumno alumna estudante aluno aluna studente 학생",
}
_ROLE_OF = {word: role for role, words in ROLE_WORDS.items() for word in folded_words(words)}
_LEFT = folded_words(
    "withdrawn withdrew withdraw withdrawal dropped drop inactive suspended deleted removed "
    "unenrolled unenroled cancelled canceled waitlisted waitlist waiting "
    "退课 退課 已退课 已退課 退选 退選 已退选 已退選 停修 休学 休學 退学 退學 abgemeldet "
    "storniert exmatrikuliert warteliste désinscrit désinscrite abandon baja retirado retirada "
    "cancelado cancelada trancado trancada trancamento desistente"
)
_NOT_ENROLLED = folded_words(
    "w wd no notenrolled notregistered notcurrent waitlisted waitlist left blocked rejected"
)
_YES = folded_words("yes y true 1 x")


def role_of(word: str) -> Role | None:
    return _ROLE_OF.get(fold(word))


def has_left(status: str, heading: str) -> bool:
    """Whether a status, such as "Dropped (web)", says that the person is not in the course."""
    if fold(heading) in _LEFT:  # Moodle has "Yes" under "Suspended".
        return fold(status) in _YES
    return fold(status) in _NOT_ENROLLED or not _LEFT.isdisjoint(folded_words(status))
