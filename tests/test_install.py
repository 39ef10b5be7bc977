"""An installed Wayside works outside the checkout, console included, with no Node to be found."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

import httpx
import pytest

REPO = Path(__file__).resolve().parents[1]
PACKAGE = REPO / "src" / "wayside"
BROWSER_LIBRARIES = (
    "echarts.min.js",
    "htmx.min.js",
    "maplibre-gl.css",
    "maplibre-gl.mjs",
    "maplibre-gl-worker.mjs",
)
INSTALL_SECONDS = 600
START_SECONDS = 240
STOP_SECONDS = 60


@dataclass(frozen=True)
class Installation:
    venv: Path
    env: dict[str, str] = field(repr=False)
    sources: list[Path]
    """The files under src/wayside that it was built from, relative to that folder."""


class StaticReferences(HTMLParser):
    """Collects a page's scripts, stylesheets and other links to files under /static/."""

    def __init__(self) -> None:
        super().__init__()
        self.urls: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        url = dict(attrs).get("src" if tag == "script" else "href")
        if tag in ("script", "link") and url and "/static/" in url:
            self.urls.append(url)


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    __tracebackhide__ = True  # A traceback would print the environment.
    done = subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, text=True, timeout=INSTALL_SECONDS
    )
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def environment_without_node(folder: Path) -> dict[str, str]:
    """This environment, less Wayside's and Python's settings, with no Node or Wayside on PATH."""
    folder.mkdir()
    # Node may share /usr/bin with tools that git needs, so PATH becomes a folder of links.
    hidden = {"node", "nodejs", "npm", "npx", "corepack", "wayside"}
    for directory in os.get_exec_path():
        for path in Path(directory).absolute().glob("*"):
            if path.name not in hidden and not (folder / path.name).is_symlink():
                (folder / path.name).symlink_to(path)
    dropped = ("WAYSIDE_", "PYTHON", "VIRTUAL_ENV")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return kept | {"PATH": str(folder)}


@pytest.fixture(scope="module", params=["wheel", "git"])
def installation(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Installation]:
    """Wayside in a fresh venv: the work tree by way of a wheel, or the last commit by git URL."""
    for program in ("git", "uv"):
        if not shutil.which(program):
            pytest.skip(f"needs {program} on PATH")
    if not (REPO / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path_factory.mktemp(f"install-{request.param}")
    env = environment_without_node(folder / "bin")
    venv = folder / "venv"
    python = venv / "bin" / "python"
    run("uv", "venv", "--python", sys.executable, venv, cwd=folder)

    if request.param == "wheel":
        # uv builds the wheel from the source archive, so this covers that too.
        run("uv", "build", "--python", python, "--out-dir", folder, REPO, cwd=folder, env=env)
        (requirement,) = map(str, folder.glob("*.whl"))
        listing = run("git", "ls-files", "-z", cwd=PACKAGE)
        sources = [Path(name) for name in listing.split("\0") if (PACKAGE / name).is_file()]
    else:
        commit = run("git", "rev-parse", "HEAD", cwd=REPO).strip()
        requirement = f"git+{REPO.as_uri()}@{commit}"
        listing = run("git", "ls-tree", "-rz", "--name-only", commit, cwd=PACKAGE)
        sources = [Path(name) for name in listing.split("\0") if name]

    # The lock file keeps a dependency's new release from failing an unrelated change.
    install = ("uv", "pip", "install", "--python", python, "-c", REPO / "requirements.txt")
    run(*install, requirement, cwd=folder, env=env)
    yield Installation(venv, env, sources)
    shutil.rmtree(venv)


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def demo(installation: Installation, folder: Path) -> Iterator[tuple[subprocess.Popen, str]]:
    """Start `wayside demo` in the folder; yield its process and the log-in link it printed."""
    port = free_port()
    link = re.compile(rf"(http://127\.0\.0\.1:{port}/login/link\?code=\S+)\s")
    output = folder / "stdout.txt"
    with output.open("w") as stdout:
        process = subprocess.Popen(
            [installation.venv / "bin" / "wayside", "demo", "--port", str(port)],
            cwd=folder,
            env=installation.env | {"TMPDIR": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not (found := link.search(output.read_text())):
            assert process.poll() is None, f"the demo exited early:\n{output.read_text()}"
            assert time.monotonic() < deadline, f"no log-in link in:\n{output.read_text()}"
            time.sleep(0.1)
        yield process, found[1]
    finally:
        process.kill()
        process.wait()


def test_the_package_holds_every_source_and_browser_library(installation: Installation) -> None:
    (package,) = installation.venv.glob("lib/python*/site-packages/wayside")
    vendor = Path("web/static/vendor")
    licences = [vendor / "licenses" / f"{name}.txt" for name in ("echarts", "htmx", "maplibre-gl")]
    expected = [*installation.sources, *(vendor / name for name in BROWSER_LIBRARIES), *licences]

    assert installation.sources
    assert [path for path in expected if not (package / path).is_file()] == []


def test_the_demo_serves_its_console(installation: Installation, tmp_path: Path) -> None:
    with demo(installation, tmp_path) as (process, link):
        origin = link.partition("/login/")[0]
        with httpx.Client(base_url=origin, timeout=30, trust_env=False) as browser:
            assert browser.get(link, follow_redirects=True).status_code == 200

            page = browser.get("/")  # Not following redirects: the log-in page is HTML too.
            assert page.status_code == 200
            assert page.headers["content-type"].startswith("text/html")

            references = StaticReferences()
            references.feed(page.text)
            assert references.urls
            # Modules and workers are loaded by scripts, so the page need not name them.
            for url in references.urls + [f"/static/vendor/{name}" for name in BROWSER_LIBRARIES]:
                assert browser.get(url).status_code == 200, url

        process.send_signal(signal.SIGTERM)
        assert process.wait(STOP_SECONDS) == 0
