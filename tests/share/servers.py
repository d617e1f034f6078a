"""Real servers on loopback."""

import os
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import flask
from werkzeug.serving import make_server

from tests.sources.servers import free_port, program


@contextmanager
def serving(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,))
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


def web_folder(folder, token, requests, *, ranges=True):
    app = flask.Flask(__name__)

    @app.get("/shards/<name>")
    def file(name):
        requests.append((name, flask.request.headers.get("Range"), flask.request.headers.get("Authorization")))
        if token and flask.request.headers.get("Authorization") != f"Bearer {token}":
            flask.abort(401)
        return flask.send_from_directory(folder, name, conditional=ranges)

    return app


@contextmanager
def sshd(folder):
    """Yields the port, and an ssh command that knows nothing of the user's own keys, agent or settings."""
    daemon, port = program("sshd"), free_port()
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    options = [f"ListenAddress=127.0.0.1:{port}", f"HostKey={folder}/host", f"AuthorizedKeysFile={folder}/user.pub"]
    options += ["StrictModes=no", "PasswordAuthentication=no", "PidFile=none", "UsePAM=no", f"SetEnv=HOME={folder}"]
    command = [daemon, "-D", "-e", "-f", os.devnull, *(f"-o{option}" for option in options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "listening" in (line := server.stderr.readline()), line
            client = f"ssh -F {os.devnull} -i {folder}/user -oIdentitiesOnly=yes -oIdentityAgent=none -oBatchMode=yes"
            yield port, f"{client} -oUserKnownHostsFile={folder}/known"
        finally:
            server.terminate()
