"""A real JupyterLab in a real browser, for the widgets' benchmarks and for the browser tests."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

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
# From the last input event to the end of the first frame in which no widget is waiting for the kernel.
STOPWATCH = """() => {
    for (const name of window.lastInput ? [] : ["pointerup", "pointermove", "wheel", "input", "keydown"])
        addEventListener(name, (event) => (window.lastInput = event.timeStamp), {capture: true, passive: true});
    window.lastInput = performance.now();
}"""
PAINTED = """async () => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    do await frame(); while (document.querySelector(".scrollkit[aria-busy=true]"));
    await frame();
    return performance.now() - window.lastInput;
}"""


@dataclass
class Server:
    root: Path
    address: str
    token: str


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_lab(root: Path, home: Path) -> Iterator[Server]:
    """JupyterLab as `open_in_lab` starts it, serving `root`, with Jupyter's own folders in `home`.

    SCROLLKIT_LAB_PYTHON names another Python for the server and its kernels, such as one with Colab's versions.
    """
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
        while not _is_listening(int(found[1].rpartition(":")[2])):
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield Server(root, *found.groups())
    finally:
        family = [server, *server.children(recursive=True)] if server.poll() is None else []
        for process in family[:1]:
            process.terminate()
        for process in psutil.wait_procs(family, timeout=15)[1]:
            process.kill()


@contextmanager
def running_chromium() -> Iterator[Browser]:
    """The chromium on the PATH, without a window."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        raise RuntimeError("This needs chromium on the PATH.")
    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_BROWSER)


@dataclass
class Notebook:
    """A browser tab with a notebook in `folder`. `page` is Playwright's."""

    page: Page
    server: Server
    folder: Path

    def open(self, *cells: str) -> "Notebook":
        """Write a notebook of these cells, open it and run it."""
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, self.folder / "test.ipynb")
        place = f"workspaces/{self.folder.name}/tree/{self.folder.name}/test.ipynb"
        self.page.goto(f"{self.server.address}/lab/{place}?token={self.server.token}")
        self.run_all()
        return self

    def _wait_for_kernel(self) -> None:
        self.page.wait_for_function(
            """() => {
                const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
                if (kernel?.connectionStatus !== "connected") return false;
                // The page can miss a slow kernel's first report, and hears no other until it asks.
                if (kernel.status !== "idle") kernel.requestKernelInfo().catch(() => {});
                return kernel.status === "idle";
            }""",
            polling=500,
        )

    def run_all(self) -> None:
        self._wait_for_kernel()
        self.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
        assert self.page.locator("[data-mime-type$='stderr']", has_text="Traceback").all_inner_texts() == []

    def restart_kernel(self) -> None:
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self._wait_for_kernel()

    def python(self, code: str) -> str:
        """Run code in the notebook's kernel, and give what it printed."""
        printed, reply = self.page.evaluate(
            """async (code) => {
                const future = jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({code});
                let printed = "";
                future.onIOPub = ({content}) => void (printed += content.name === "stdout" ? content.text : "");
                const reply = await future.done;
                return [printed, reply.content];
            }""",
            code,
        )
        assert reply["status"] == "ok", "\n".join(reply.get("traceback", []))
        return str(printed).strip()


@contextmanager
def new_tab(browser: Browser, server: Server, folder: Path) -> Iterator[Notebook]:
    """A tab in which no widget's script may fail."""
    context = browser.new_context(viewport={"width": 1400, "height": 1050})
    context.set_default_timeout(1000 * PATIENCE_S)
    page, faults = context.new_page(), []
    # A widget's script is loaded from a blob. JupyterLab's own slips are no concern of ours.
    page.on("pageerror", lambda error: faults.append(error.stack) if "blob:" in (error.stack or "") else None)
    yield Notebook(page, server, folder)
    page.evaluate("window.jupyterapp?.serviceManager.sessions.shutdownAll()")
    context.close()
    assert faults == []


@contextmanager
def open_notebook(*cells: str) -> Iterator[Notebook]:
    """Start JupyterLab and a browser, and run a notebook of these cells in an empty folder."""
    with TemporaryDirectory() as root, TemporaryDirectory() as home:
        (folder := Path(root, "work")).mkdir()
        with (
            running_lab(Path(root), Path(home)) as server,
            running_chromium() as browser,
            new_tab(browser, server, folder) as tab,
        ):
            yield tab.open(*cells)


def time_to_paint(page: Page, action: Callable[[], object]) -> float:
    """Milliseconds from the action's last input event until every widget has its answer and has painted it."""
    page.evaluate(STOPWATCH)
    action()
    return float(page.evaluate(PAINTED))
