"""The pictures in statements: reading an upload, storing it, and handing it to a reader.

A course stores each picture once, under its digest, and a version maps names to digests. So a new
picture under an old name changes no saved version.

A page that shows a statement gives its reader a signed id for each picture. It works for that
person alone, so whoever decides who sees a statement has also decided who sees its pictures.
"""

import hashlib
import mimetypes
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote

from itsdangerous import BadData, URLSafeSerializer
from markdown_it import MarkdownIt
from PIL import Image, ImageOps
from sqlalchemy import Connection, delete, select

from grader.errors import InputError, Message
from grader.plugins import Plugin
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Caller, accesses
from grader.services.base.site import Site
from grader.services.exercises import CoursePlugin
from grader.storage.statements import upsert
from grader.storage.tables import exercise_versions, exercises, pictures

MAX_PICTURE_BYTES = 10 * 2**20
MAX_PIXELS = 50_000_000
LONGEST_SIDE = 2000  # pixels, after scaling
LONGEST_NAME = 100
# A draft in someone's browser may still name a picture that no version does.
_KEPT_UNUSED = timedelta(days=30)
_MARKDOWN = MarkdownIt("commonmark", {"html": False})


@dataclass(frozen=True)
class Picture:
    media_type: str
    content: bytes

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


# Names


def picture_name(address: str) -> str:
    """A file's name as a statement writes it: `img/my%20net.png` is `my-net.png`."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", unquote(address)))[-1]
    return re.sub(r"[^\w.-]+", "-", last)[-LONGEST_NAME:].strip("-.")


def pictures_named(markdown: str) -> list[str]:
    inline = (token for block in _MARKDOWN.parse(markdown) for token in block.children or ())
    names = (picture_name(str(token.attrs["src"])) for token in inline if token.type == "image")
    return list(dict.fromkeys(names))


# Uploads


def read_picture(name: str, content: bytes) -> Picture:
    """A large picture is scaled down, and a photo loses its metadata, such as its location."""
    too_large = Message(
        "{name} is too large. A picture may have {megabytes} MB and {megapixels} million pixels.",
        name=name,
        megabytes=MAX_PICTURE_BYTES // 2**20,
        megapixels=MAX_PIXELS // 10**6,
    )
    try:
        with Image.open(BytesIO(content), formats=["PNG", "JPEG"]) as image:
            if len(content) > MAX_PICTURE_BYTES or image.width * image.height > MAX_PIXELS:
                raise InputError({"picture": too_large})
            image.load()
            kind = "PNG" if image.format == "PNG" else "JPEG"
            if max(image.size) > LONGEST_SIDE or image.getexif():
                content = _written_anew(image, kind)
    except Image.DecompressionBombError:
        raise InputError({"picture": too_large}) from None
    except (OSError, SyntaxError, ValueError):
        cause = Message("{name} is not a PNG or JPEG picture, or it is damaged.", name=name)
        raise InputError({"picture": cause}) from None
    return Picture(f"image/{kind.lower()}", content)


def _written_anew(image: Image.Image, kind: str) -> bytes:
    upright = ImageOps.exif_transpose(image).convert("RGBA" if kind == "PNG" else "RGB")
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    upright.info.clear()
    file = BytesIO()
    upright.save(file, kind, quality=90)
    return file.getvalue()


# Storage. Whoever writes holds the course's lock.


def store_picture(connection: Connection, course_id: int, picture: Picture, now: datetime) -> str:
    new = upsert(connection.dialect, pictures).values(
        course_id=course_id, digest=picture.digest, uploaded_at=now, **vars(picture)
    )
    connection.execute(
        new.on_conflict_do_update(index_elements=["course_id", "digest"], set_={"uploaded_at": now})
    )
    return picture.digest


def stored_digests(connection: Connection, course_id: int) -> set[str]:
    query = select(pictures.c.digest).where(pictures.c.course_id == course_id)
    return set(connection.scalars(query))


def delete_unused_pictures(
    connection: Connection, course_id: int, now: datetime, at_once: Collection[str] = ()
) -> None:
    """Delete pictures that no version uses: after 30 days, or now if they are in `at_once`."""
    named = select(exercise_versions.c.pictures).join_from(exercise_versions, exercises)
    versions = connection.scalars(named.where(exercises.c.course_id == course_id))
    used = {digest for by_name in versions for digest in by_name.values()}
    is_due = (pictures.c.uploaded_at < now - _KEPT_UNUSED) | pictures.c.digest.in_(at_once)
    unused = (pictures.c.course_id == course_id) & pictures.c.digest.not_in(used)
    connection.execute(delete(pictures).where(unused, is_due))


# Reading


def pictures_of(plugin: Plugin) -> Mapping[str, str | Path]:
    """Each picture's digest in the course, or its file in the plugin's folder, by name."""
    if isinstance(plugin, CoursePlugin):
        return plugin.stored_pictures
    return {picture_name(name): path for name, path in plugin.pictures.items()}


def plugin_picture(site: Site, plugin: Plugin, name: str) -> Picture:
    """Rights are the caller's to check."""
    place = pictures_of(plugin).get(picture_name(name))
    if isinstance(place, Path):
        kind, _ = mimetypes.guess_type(place)
        return Picture(kind or "application/octet-stream", place.read_bytes())
    if place and isinstance(plugin, CoursePlugin):
        return stored_picture(site, plugin.course_id, place)
    raise _no_such_picture()


def statement_picture(site: Site, plugin: Plugin, name: str) -> Picture:
    """For someone who may see the statement. Only pictures that it shows are found."""
    texts = (text for file in plugin.statements.values() for text in (file.body, file.hint))
    if not any(picture_name(name) in pictures_named(text) for text in texts):
        raise _no_such_picture()
    return plugin_picture(site, plugin, name)


def stored_picture(site: Site, course_id: int, digest: str | None) -> Picture:
    with site.database.read() as connection:
        return load_picture(connection, course_id, digest)


def load_picture(connection: Connection, course_id: int, digest: str | None) -> Picture:
    query = select(*pictures.c["media_type", "content"]).where(
        pictures.c.course_id == course_id, pictures.c.digest == digest
    )
    row = connection.execute(query).first()
    if row is None:
        raise _no_such_picture()
    return Picture(*row)


def sign_pictures(site: Site, caller: Caller, plugin: Plugin) -> dict[str, str]:
    """A signed id for each picture, by name. Send only those that the caller's statement shows."""
    if isinstance(plugin, CoursePlugin):
        return sign_stored_pictures(site, caller, plugin.course_id, plugin.stored_pictures)
    return {name: _signer(site, caller).dumps([plugin.id, name]) for name in pictures_of(plugin)}


def sign_stored_pictures(
    site: Site, caller: Caller, course_id: int, digests: Mapping[str, str]
) -> dict[str, str]:
    signer = _signer(site, caller)
    return {name: signer.dumps([course_id, digest]) for name, digest in digests.items()}


def open_picture(site: Site, caller: Caller, signed_id: str) -> Picture:
    """A signed id for a course's picture stops working when its holder leaves the course."""
    try:
        owner, key = _signer(site, caller).loads(signed_id)
    except BadData:
        raise _no_such_picture() from None
    if isinstance(owner, str) and (plugin := site.catalogue.find(owner)):
        return plugin_picture(site, plugin, key)
    with site.database.read() as connection:
        if owner not in [access.course.id for access in accesses(connection, caller)]:
            raise _no_such_picture()
    return stored_picture(site, owner, key)


def _signer(site: Site, caller: Caller) -> URLSafeSerializer:
    holder = f"picture for {caller.user_id}, {caller.enrolment_id}"
    return URLSafeSerializer(site.secret_key, salt=holder)


def _no_such_picture() -> NotFound:
    return NotFound(Message("There is no such picture."))
