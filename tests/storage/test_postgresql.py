"""PostgreSQL as operators run it. The drills repeat these faults under load."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from select import select
from threading import Thread

import pytest
from sqlalchemy import make_url, text

from benchmarks.drills.course import eventually
from benchmarks.drills.postgresql import end_sessions, set_read_only
from grader.settings import Settings
from grader.storage.backups import copy_to_postgresql
from grader.storage.database import Database, DatabaseUnavailable, database_url
from grader.storage.migrations import is_current, migrate
from grader.storage.queue import open_queue
from grader.web.app import create_app
from tests.support.databases import on_postgresql, on_sqlite
from tests.support.postgresql import Cluster
from tests.support.school import Client, wrong_y
from tests.support.visitor import Visitor, hidden_fields


def name_of(settings):
    return make_url(settings.database_url).database


def scalar(database, query):
    with database.read() as connection:
        return connection.scalar(text(query))


@pytest.fixture
def pooled(cluster):
    """Gives a Database for the same address, but behind PgBouncer."""
    with cluster.pgbouncer(pool_size=3) as folder, ExitStack() as opened:

        def behind_pgbouncer(url):
            url = url.replace(str(cluster.folder), str(folder))
            return opened.enter_context(closing(Database(Settings(database_url=url))))

        yield behind_pgbouncer


@on_postgresql
def test_a_read_only_spell_refuses_writes_and_ends_by_itself(cluster, site, app, classroom):
    classroom.assign()
    ada, monitor, queue = classroom.ada, app.test_client(), open_queue(site.database).storage
    earlier = ada.submit(wrong_y(1))
    queue.enqueue(b"task")
    with set_read_only(cluster, name_of(site.settings)):
        for reply in (ada.submit(wrong_y(2), expect=None), monitor.get("/readyz")):
            assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")
        assert queue.dequeue() is None
        ada.get(f"/attempts/{earlier['id']}")
    ada.submit(wrong_y(2), expect=201)
    assert monitor.get("/readyz").status_code == 200
    assert queue.dequeue() == b"task"


@on_postgresql
@pytest.mark.parametrize("is_pooled", [False, True])
def test_a_read_only_spell_keeps_typed_answers_to_send_again(
    cluster, site, classroom, pooled, is_pooled
):
    classroom.assign(max_attempts=1)
    database = pooled(site.settings.database_url) if is_pooled else site.database
    ada = Visitor(create_app(replace(site, database=database))).sign_in_as(site, "ada")
    sheet = "/courses/nn/hw/p"
    form = hidden_fields(ada.get(sheet), f"{sheet}#result")
    form |= {"z[0]": "1", "z[1]": "-1", "h[0]": "1", "h[1]": "0", "y[0]": "3"}
    with set_read_only(cluster, name_of(site.settings)):
        for _ in range(2):
            refused = ada.post(sheet, form)
            assert refused.status_code == 503
            form = hidden_fields(refused, sheet)
    # Each refusal costs PgBouncer one of the sessions that began during the spell.
    eventually(lambda: ada.post(sheet, form).status_code == 303)
    assert classroom.grade() == 12


@pytest.mark.slow
def test_of_several_hosts_the_one_that_takes_writes_is_used():
    with Cluster() as primary, Cluster(primary=primary) as standby:
        url = f"{standby.url('postgres')},{primary.folder}"
        with closing(Database(Settings(database_url=url))) as database:
            assert scalar(database, "SHOW unix_socket_directories") == str(primary.folder)
            primary.stop()
            with pytest.raises(DatabaseUnavailable):
                scalar(database, "SELECT 1")
            standby.promote()
            assert scalar(database, "SHOW unix_socket_directories") == str(standby.folder)


def test_several_hosts_may_be_written_as_libpq_reads_them():
    url = database_url(
        Settings(database_url="postgresql://me:a,b@one:5433,[::1]/db?sslmode=require")
    )
    assert (url.password, url.database) == ("a,b", "db")
    assert url.query == {"host": "one,::1", "port": "5433,", "sslmode": "require"}


@on_postgresql
def test_idle_session_timeout_ends_no_connection_even_in_use(cluster, site):
    cluster.execute(f"ALTER DATABASE {name_of(site.settings)} SET idle_session_timeout = 200")
    with site.database.read() as connection:
        time.sleep(0.4)
        assert connection.scalar(text("SELECT 7")) == 7
    time.sleep(0.4)
    assert scalar(site.database, "SELECT 7") == 7


@on_postgresql
def test_a_connection_that_was_closed_while_idle_is_replaced(cluster, site, classroom):
    classroom.assign()
    end_sessions(cluster, name_of(site.settings))
    classroom.ada.submit(wrong_y(1), expect=201)


@on_postgresql
def test_a_transaction_that_the_server_ends_is_an_outage(site):
    def dawdle():
        with site.database.write() as connection:
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 50"))
            time.sleep(0.3)
            connection.execute(text("SELECT 1"))

    with pytest.raises(DatabaseUnavailable):
        dawdle()


def forgetful_firewall(listener, server_path):
    """Passes two connections on. After half a second of rest, it ignores one without a word."""
    for _ in range(2):
        with listener.accept()[0] as client, socket.socket(socket.AF_UNIX) as server:
            server.connect(server_path)
            while (ready := select([client, server], [], [], 0.5)[0]) and (
                data := ready[0].recv(65536)
            ):
                (server if ready[0] is client else client).sendall(data)
            while client.recv(65536):
                pass


@pytest.mark.slow
def test_a_connection_that_a_firewall_has_forgotten_is_replaced(cluster):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        path = str(cluster.folder / ".s.PGSQL.5432")
        Thread(target=forgetful_firewall, args=[listener, path], daemon=True).start()
        url = f"postgresql://grader@127.0.0.1:{listener.getsockname()[1]}/postgres"
        with closing(Database(Settings(database_url=url))) as database:
            first = scalar(database, "SELECT pg_backend_pid()")
            time.sleep(1.1)
            assert scalar(database, "SELECT pg_backend_pid()") != first


@on_postgresql
def test_statements_are_prepared_on_a_direct_connection(site, classroom):
    classroom.assign()
    for number in range(8):
        classroom.ada.submit(wrong_y(number))
    assert scalar(site.database, "SELECT count(*) FROM pg_prepared_statements") > 0


@on_postgresql
def test_behind_pgbouncer_submissions_are_durable_and_leave_nothing_in_a_session(
    cluster, site, classroom, pooled
):
    classroom.assign()
    cluster.execute(f"ALTER DATABASE {name_of(site.settings)} SET synchronous_commit = off")
    database = pooled(site.settings.database_url)
    ada = Client(create_app(replace(site, database=database)), classroom.ada.token)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: ada.submit(wrong_y(number), expect=201), range(100, 160)))
    queue = open_queue(database).storage
    queue.enqueue(b"task")
    assert [queue.dequeue(), queue.dequeue()] == [b"task", None]
    for _ in range(3):
        with database.write() as connection:
            assert connection.scalar(text("SHOW synchronous_commit")) == "on"
    for _ in range(3):
        assert scalar(database, "SHOW synchronous_commit") == "off"
        assert scalar(database, "SELECT count(*) FROM pg_prepared_statements") == 0
        assert scalar(database, "SELECT count(*) FROM pg_listening_channels()") == 0


@on_postgresql
def test_behind_pgbouncer_nodes_that_start_together_migrate_once(blank_settings, pooled):
    nodes = [pooled(blank_settings.database_url) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(migrate, nodes))
    assert is_current(nodes[0])
    assert scalar(nodes[0], "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == 0


@on_sqlite
def test_behind_pgbouncer_a_sqlite_database_can_be_copied_in(cluster, site, classroom, pooled):
    classroom.assign()
    classroom.ada.submit(wrong_y(1))
    target = pooled(cluster.create("copied_through_pgbouncer", "migrated"))
    url = target.engine.url.render_as_string()
    copy_to_postgresql(site.settings, url, lambda *_: None)
    assert scalar(target, "SELECT count(*) FROM attempts") == 1


@pytest.mark.slow
def test_behind_pgbouncer_a_statement_that_is_only_slow_is_left_to_finish(cluster, pooled):
    assert scalar(pooled(cluster.url("postgres")), "SELECT 7 FROM pg_sleep(4.5)") == 7
