"""`zxell ui`."""

import os
import signal
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from zxell_assets.cli.options import Folder, open_project
from zxell_model.errors import BadInput
from zxell_model.files import write_atomically

HOST = "127.0.0.1"
_WORKSPACE = b"load_from: [python_module: {module_name: zxell_assets.defs.definitions, location_name: zxell}]\n"


def ui(folder: Folder = None, port: Annotated[int, typer.Option(min=1, max=65535, help="The port.")] = 3000) -> None:
    """Start the web UI and the daemon that runs schedules."""
    project = open_project(folder)
    from zxell_assets.defs.definitions import PROJECT_VARIABLE, definitions_of
    from zxell_assets.defs.instance import open_instance

    # What would stop the code location from loading is better said here, in one line.
    definitions_of(project)
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise BadInput(f"Port {port} cannot be used: {error.strerror}. Choose another with --port.") from None
    with open_instance(project) as instance:
        home = instance.root_directory
    write_atomically(Path(home, "workspace.yaml"), _WORKSPACE)
    environment = {
        **os.environ,
        PROJECT_VARIABLE: str(project.folder),
        "DAGSTER_HOME": home,
        "DAGSTER_DISABLE_TELEMETRY": "1",
        # `dagster dev` announces a successor that would be one more dependency.
        "PYTHONWARNINGS": "ignore:Function `dev_command`",
    }
    print(f"Starting at http://{HOST}:{port}/locations/zxell/jobs/everything  (Ctrl-C stops it)", flush=True)
    # A shell starts background jobs with SIGINT ignored, and Dagster would then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.chdir(home)
    arguments = ["dev", "-w", "workspace.yaml", "-h", HOST, "-p", str(port), "--log-level", "warning"]
    os.execve(sys.executable, [sys.executable, "-m", "dagster", *arguments], environment)
