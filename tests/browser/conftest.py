"""A real JupyterLab in a real browser. `lab(*cells)` opens and runs a notebook in the test's `lab_folder`."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import nbformat
import psutil
import pytest
from playwright.sync_api import Page, expect, sync_playwright

PATIENCE_S = 120
QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# Nothing here may look for news, updates or extensions on the internet.
SETTINGS = """
c.LabApp.expose_app_in_browser = True
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
c.ServerApp.jpserver_extensions = {"jupyter_lsp": False}
"""


@dataclass
class Server:
    root: Path
    address: str
    token: str


@pytest.fixture(scope="session")
def lab_server(tmp_path_factory):
    """JupyterLab as `open_in_lab` starts it, with Jupyter folders of its own.

    SCROLLKIT_LAB_PYTHON names another Python for the server and its kernels, such as one with Colab's versions.
    """
    root, home = tmp_path_factory.mktemp("notebooks"), tmp_path_factory.mktemp("jupyter")
    (home / "jupyter_server_config.py").write_text(SETTINGS)
    nbformat.write(nbformat.v4.new_notebook(), root / "start.ipynb")
    folders = {f"JUPYTER_{name}_DIR": str(home) for name in ("CONFIG", "DATA", "RUNTIME")}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    start = f"from scrollkit.core.lab import open_in_lab; open_in_lab('start.ipynb', browser=False, port={port})"
    with (log := home / "log").open("w") as output:
        server = psutil.Popen(
            [os.environ.get("SCROLLKIT_LAB_PYTHON", sys.executable), "-c", start],
            cwd=root,
            env=os.environ | folders | {"IPYTHONDIR": str(home / "ipython")},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE_S
        while not (found := re.search(r"JupyterLab is at (\S+)/lab/\S+token=(\w+)\s", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        while not any(link.status == psutil.CONN_LISTEN for link in server.net_connections()):
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield Server(root, *found.groups())
    finally:
        family = [server, *server.children(recursive=True)] if server.poll() is None else []
        for process in family[:1]:
            process.terminate()
        for process in psutil.wait_procs(family, timeout=15)[1]:
            process.kill()


@pytest.fixture(scope="session")
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.fail("The browser tests need chromium on the PATH.")
    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_BROWSER)


@dataclass
class Notebook:
    """An open notebook. `page` is Playwright's."""

    page: Page

    def _wait_for_kernel(self):
        self.page.wait_for_function(
            """() => {
                const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
                return kernel?.status === "idle" && kernel.connectionStatus === "connected";
            }"""
        )

    def run_all(self):
        self._wait_for_kernel()
        self.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
        assert self.page.locator("[data-mime-type$='stderr']", has_text="Traceback").all_inner_texts() == []

    def restart_kernel(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self._wait_for_kernel()


@pytest.fixture
def lab_folder(lab_server, tmp_path):
    """The folder that this test's notebook runs in."""
    (folder := lab_server.root / tmp_path.name).mkdir()
    return folder


@pytest.fixture
def lab(lab_server, lab_folder, chromium):
    context = chromium.new_context(viewport={"width": 1400, "height": 1050})
    context.set_default_timeout(1000 * PATIENCE_S)
    page, faults = context.new_page(), []
    # A widget's script is loaded from a blob. JupyterLab's own slips are no concern of ours.
    page.on("pageerror", lambda error: faults.append(error.stack) if "blob:" in (error.stack or "") else None)

    def open_notebook(*cells):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, lab_folder / "test.ipynb")
        place = f"workspaces/{lab_folder.name}/tree/{lab_folder.name}/test.ipynb"
        page.goto(f"{lab_server.address}/lab/{place}?token={lab_server.token}")
        (opened := Notebook(page)).run_all()
        return opened

    yield open_notebook
    page.evaluate("window.jupyterapp?.serviceManager.sessions.shutdownAll()")
    context.close()
    assert faults == []
