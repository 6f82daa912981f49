"""What an xlsx file would unpack to, checked before anything parses it."""

from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from grader.errors import InputError, Message
from grader.rosters.limits import MAX_ROWS, MAX_UNPACKED_BYTES, MEGABYTE, too_many_rows

# openpyxl streams rows and shared strings, and holds any other XML in memory whole.
_STREAMED_ENDS = (b"row>", b"si>")
_MAX_HELD_TAGS = 500_000


def check_archive(file: IO[bytes]) -> None:
    with ZipFile(file) as archive:
        # zipfile never yields more than a part's stated size, so the statement can be trusted.
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            cause = Message(
                "The workbook unpacks to more than {limit} MB. Save the roster's sheet as CSV.",
                limit=MAX_UNPACKED_BYTES // MEGABYTE,
            )
            raise InputError({"file": cause})
        for part in archive.infolist():
            if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile("Spreadsheets use no other compression.")
            if part.filename.endswith((".xml", ".rels")):
                with archive.open(part) as xml:
                    _check_xml(xml)


def _check_xml(xml: IO[bytes]) -> None:
    rows = held_tags = 0
    while chunk := xml.read(MEGABYTE):
        rows += chunk.count(b"</row>")
        if rows > MAX_ROWS:
            raise too_many_rows()
        streamed = any(end in chunk for end in _STREAMED_ENDS)
        held_tags += 0 if streamed else chunk.count(b"<")
        if held_tags > _MAX_HELD_TAGS or b"<!ENTITY" in chunk:
            raise BadZipFile("No spreadsheet writes such XML.")
