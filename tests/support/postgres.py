"""A temporary PostgreSQL cluster on loopback, and a fresh database in it for each test."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest


def _find_binary_directory():
    debian_paths = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian_paths[-1] if debian_paths else shutil.which("initdb")
    return Path(initdb).parent if initdb else None


def _get_process_owner():
    """Return the `user` and `group` to run PostgreSQL as, which refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    users = {user.pw_name: user for user in pwd.getpwall()}
    user = users.get("postgres") or users["nobody"]
    return {"user": user.pw_uid, "group": user.pw_gid}


@contextmanager
def run_postgres_server():
    """Yield the URL of a new cluster, without a database name."""
    pytest.importorskip("psycopg", reason="the `postgres` extra is not installed")
    binary_directory = _find_binary_directory()
    if binary_directory is None:
        pytest.skip("PostgreSQL is not installed: no initdb in /usr/lib/postgresql or on PATH")
    owner = _get_process_owner()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    # Not tmp_path: that directory is accessible only to the user who runs the tests.
    with tempfile.TemporaryDirectory(prefix="deskhand-postgres-") as directory:
        if owner:
            shutil.chown(directory, **owner)

        def run_program(program, *arguments):
            command = [binary_directory / program, "-D", f"{directory}/data", *arguments]
            result = subprocess.run(command, cwd=directory, capture_output=True, text=True, **owner)
            assert result.returncode == 0, result.stdout + result.stderr

        run_program("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        options = (
            f"-h 127.0.0.1 -p {port} -k {directory} -c fsync=off -c synchronous_commit=off -c full_page_writes=off"
        )
        run_program("pg_ctl", "--wait", "--log", f"{directory}/log", "-o", options, "start")
        try:
            yield f"postgresql://postgres@127.0.0.1:{port}"
        finally:
            run_program("pg_ctl", "--wait", "--mode=immediate", "stop")


@contextmanager
def create_database(server_url, template_name="template1"):
    """Yield the URL of a new copy of the database `template_name`, which by default is empty."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template_name}")
        yield f"{server_url}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def postgres_server():
    with run_postgres_server() as server_url:
        yield server_url


@pytest.fixture
def postgres_url(postgres_server):
    with create_database(postgres_server) as database_url:
        yield database_url
