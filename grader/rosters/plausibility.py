"""How unlikely a decoding is as a list of people, in bits.

General detectors need a paragraph, and a roster may hold one Chinese name. So this leans on what
rosters hold: a family name first, then a few given-name characters. The lists are model-written.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

_FAMILY_NAMES = frozenset(
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何高林罗羅郑鄭梁谢謝宋唐许許韩韓冯馮邓鄧"
    "曹彭曾肖萧蕭田董袁潘于蒋蔣蔡余杜叶葉程苏蘇魏吕呂丁任沈姚卢盧姜崔钟鍾谭譚陆陸汪范金石廖贾賈"
    "夏韦韋傅付方白邹鄒孟熊秦邱江尹薛闫段雷侯龙龍史陶黎贺賀顾顧毛郝龚龔邵万萬钱錢严嚴武戴莫孔向"
    "汤湯洪赖賴庄莊游詹简簡施颜顏柯翁温溫纪紀欧歐蓝藍连連古康卓阮童涂常乔喬文易倪章鲁魯葛伍俞"
    "柳谷庞龐樊殷安齐齊申尚牛邢岳梅路耿关關苗焦舒祝毕畢聂聶符裴甘包宁寧柴凌霍时時吉窦竇臧季成"
)
_USUAL = frozenset(
    "伟偉芳娜敏静靜丽麗强強磊军軍洋勇艳艷杰傑娟涛濤明超秀霞平刚剛桂英华華玉萍红紅玲芬燕彬鹏鵬辉輝"
    "浩宇轩軒涵欣怡婷雅淑惠美君佳慧家俊志建国國宏豪文子梓雨晨思嘉一二三四五六七小大晓曉海春梅兰蘭"
    "云雲飞飛龙龍凤鳳雪琳丹莉倩颖穎洁潔晶璐瑶瑤琪萱诗詩语語悦博泽澤昊然睿皓凯凱峰斌波亮成东東林"
    "冠宗承柏彥廷翰哲瑋信宜庭郁筱佩珊雯如安心德永正荣榮振智仁义義天新立中庆慶祥瑞金玟馨蓉秋月阳陽"
    "学學号號姓名邮郵箱件电電生班级級教师師助角色用户戶账帳单單课課程系院组組男女性别別计計算"
)
_ACCENTED = frozenset("áàâäãåæçéèêëíìîïñóòôöõøœúùûüýßšž")
_PUNCTUATION = frozenset("’–—·\u00a0\u3000，；：（）、。")
_BIG5 = ("cp950", "big5hkscs")
_NOT_TEXT = ("Cc", "Cn", "Co")
_FOREIGN_RUN = re.compile(r"[^\x00-\x7f]+")

_ONE_NAME = 4
_ASCII_BITS = 4
_RARE_BITS = 18
_ODD_BITS = 22
_ODD_NEIGHBOUR_BITS = 8


def surprise(text: str, encoding: str) -> int:
    """Lower is likelier. Figures compare between decodings of the same bytes."""
    return _ASCII_BITS * len(text) + sum(
        bits - _ASCII_BITS for bits in _foreign_bits(text, encoding)
    )


def is_gibberish(text: str, encoding: str) -> bool:
    """Whether most of what is not ASCII is unlikely in any name."""
    bits = list(_foreign_bits(text, encoding))
    bar = _RARE_BITS if len(bits) > _ONE_NAME else _ODD_BITS  # One name may well be rare.
    return 2 * sum(each >= bar for each in bits) > len(bits)


def _foreign_bits(text: str, encoding: str) -> Iterator[int]:
    for run in _FOREIGN_RUN.finditer(text):
        for at in range(*run.span()):
            yield _bits(text[at - 1 : at], text[at], text[at + 1 : at + 2], encoding)


def _bits(before: str, character: str, after: str, encoding: str) -> int:
    script = _script(character)
    neighbours = [_script(before), _script(after)]
    strangers = sum(neighbour not in ("", script) for neighbour in neighbours)
    splits_a_word = character in "–—" and before.isalpha() and after.islower()
    if character in _PUNCTUATION and not splits_a_word:
        return 8
    if not script:
        return _ODD_BITS * (2 if unicodedata.category(character) in _NOT_TEXT else 1)
    if script == "CJK":
        bits = _han_bits(character, encoding, first=neighbours[0] != script)
    elif script == "LATIN":
        bits = _latin_bits(before, character, after)
    else:
        bits = 8 if encoding == "utf-8" and not strangers else _ODD_BITS
    return bits + strangers * _ODD_NEIGHBOUR_BITS


def _latin_bits(before: str, character: str, after: str) -> int:
    bits = 8 if character.lower() in _ACCENTED else 14
    crowded = not before.isascii()
    miscased = character.isupper() and before.islower()
    adrift = not any(side.isascii() and side.isalpha() for side in (before, after))
    return bits + (crowded + miscased + adrift) * _ODD_NEIGHBOUR_BITS


def _han_bits(character: str, encoding: str, *, first: bool) -> int:
    if character in _FAMILY_NAMES:
        return 7 if first else 11
    if character in _USUAL:
        return 11 if first else 8
    simplified = _level_bits(character.encode("gb2312", "ignore"), b"\xb0", b"\xd8")
    traditional = _level_bits(character.encode("big5", "ignore"), b"\xa4", b"\xc6\x80")
    if encoding in _BIG5:
        return traditional + 2 * first
    # GB18030 holds traditional names too, though less often.
    bits = simplified if simplified < _ODD_BITS else min(simplified, traditional + 2)
    return bits + 2 * first


def _level_bits(code: bytes, start: bytes, everyday_end: bytes) -> int:
    """Both national standards put their everyday characters first."""
    if code < start:
        return _ODD_BITS
    return 14 if code < everyday_end else _RARE_BITS


@lru_cache(maxsize=2**15)
def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""
