"""Real database servers on loopback, each in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pymysql

PASSWORD = "s3cret/p@ss:word"


class NotInstalled(Exception):
    pass


def program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise NotInstalled(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, connect, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                connect().close()
                break
            except pymysql.Error, psycopg.Error:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
        yield
    finally:
        process.terminate()
        process.wait()


@dataclass
class MariaDB:
    folder: str
    port: int

    def connect(self, database=None):
        return pymysql.connect(unix_socket=f"{self.folder}/socket", user="root", database=database, autocommit=True)

    def url(self, database):
        return f"mysql://reader:${{ZXELL_TEST_PASSWORD}}@127.0.0.1:{self.port}/{database}"

    def dump(self, target, *arguments):
        command = [program("mariadb-dump"), "--no-defaults", f"--socket={self.folder}/socket", "--user=root"]
        with target.open("wb") as file:
            subprocess.run([*command, *arguments], stdout=file, check=True)
        return target


@dataclass
class PostgreSQL:
    port: int

    def connect(self):
        return psycopg.connect(
            host="127.0.0.1", port=self.port, user="reader", password=PASSWORD, dbname="postgres", autocommit=True
        )

    def url(self):
        return f"postgresql://reader:${{ZXELL_TEST_PASSWORD}}@127.0.0.1:{self.port}/postgres"


@contextmanager
def mariadb():
    # Not pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        server = MariaDB(folder, free_port())
        options = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=16M"]
        options += ["--user=root"] if os.geteuid() == 0 else []
        install = [
            program("mariadb-install-db"),
            *options,
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
        ]
        subprocess.run(install, check=True, capture_output=True)
        address = ["--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={folder}/socket"]
        with running([program("mariadbd"), *options, *address, "--skip-name-resolve"], server.connect):
            with server.connect() as connection:
                connection.cursor().execute("GRANT ALL ON *.* TO reader@'127.0.0.1' IDENTIFIED BY %s", [PASSWORD])
            yield server


@contextmanager
def postgresql():
    with tempfile.TemporaryDirectory() as folder:
        server, initdb = PostgreSQL(free_port()), program("initdb")
        Path(folder, "password").write_text(PASSWORD)
        options = {"cwd": folder}
        # PostgreSQL does not run as root.
        if os.geteuid() == 0:
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        settings = [
            "-U",
            "reader",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run([initdb, "-D", "data", *settings], check=True, capture_output=True, **options)
        address = ["-h", "127.0.0.1", "-p", str(server.port), "-k", ""]
        with running([program("postgres"), "-D", "data", "-F", *address], server.connect, **options):
            yield server
