"""The least that a service can do for a submission: echo its JSON, and commit one row durably."""

import os
import sqlite3

from flask import Flask, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Column, Integer, MetaData, Table, Text, create_engine, event, insert

URL_VARIABLE = "BASELINE_DATABASE_URL"

rows = Table("baseline", MetaData(), Column("id", Integer, primary_key=True), Column("body", Text))


def create_app() -> Flask:
    engine = create_engine(os.environ[URL_VARIABLE])
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _flush_every_commit)
    rows.create(engine, checkfirst=True)
    engine.dispose()
    app, new_row = Flask(__name__), insert(rows)

    @app.post("/<path:_anywhere>")
    def echo(_anywhere: str) -> ResponseReturnValue:
        sent = request.get_json()
        with engine.begin() as connection:
            connection.execute(new_row, {"body": request.get_data(as_text=True)})
        return sent, 201

    return app


def _flush_every_commit(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
