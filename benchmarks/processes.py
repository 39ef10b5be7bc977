"""Starting, watching and stopping the programs under test. Linux only."""

import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from benchmarks.options import BenchmarkError, note

LOOPBACK = "127.0.0.1"

Command = Sequence[str | Path]
Process = subprocess.Popen[bytes]

_POLL_S = 0.05
_START_LIMIT_S = 180
_STOP_LIMIT_S = 120
_RUN_LIMIT_S = 3_600
_QUIET_S = 10
_SETTLE_LIMIT_S = 600
_LOG_TAIL_CHARACTERS = 2_000


def program(name: str, search_path: str | None = None) -> Path:
    """Where an executable is, by default on PATH."""
    found = shutil.which(name, path=search_path)
    if found is None:
        raise BenchmarkError(f"Cannot find {name}. Install it, or leave its step out with --only.")
    return Path(found)


def free_port() -> int:
    """A loopback port that nothing listens on."""
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def empty_folder(folder: Path) -> None:
    """Create a folder, or clear it."""
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)


def output_of(command: Command, **popen: Any) -> str:
    """Run a command to its end."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=_RUN_LIMIT_S, **popen)
    if done.returncode:
        raise BenchmarkError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return str(done.stdout).strip()


@contextmanager
def started(command: Command, log: Path, **popen: Any) -> Iterator[Process]:
    """Run a command for the length of the block, then send it SIGTERM and wait."""
    with log.open("wb") as output:
        process = subprocess.Popen(command, **{"stdout": output, "stderr": output, **popen})
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(_STOP_LIMIT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            raise BenchmarkError(f"{command[0]} ignored SIGTERM; see {log}.") from None


def wait_until_ready(process: Process, log: Path, ready: Callable[[], bool]) -> None:
    """Wait for a server's first answer."""
    deadline = time.monotonic() + _START_LIMIT_S
    while not ready():
        if process.poll() is not None or time.monotonic() > deadline:
            raise _failure(log)
        time.sleep(_POLL_S)


def run_for_peak_memory(command: Command, log: Path) -> int:
    """Run a command to its end. It is polled, since `getrusage` would count our own memory too."""
    peak = 0
    deadline = time.monotonic() + _RUN_LIMIT_S
    with started(command, log) as process:
        while process.poll() is None and time.monotonic() < deadline:
            peak = max(peak, peak_memory(process.pid))
            time.sleep(_POLL_S)
    if process.returncode:
        raise _failure(log)
    return peak


def peak_memory(pid: int) -> int:
    """The most resident bytes so far of a process, plus those of its living descendants."""
    total = 0
    with suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                total += 1024 * int(line.split()[1])
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(peak_memory(int(child)) for child in children.read_text().split())
    return total


def folder_bytes(folder: Path) -> int:
    """The size of the files under a folder, which may be changing. Hard links count once."""
    sizes = {}
    with suppress(FileNotFoundError):
        for path in folder.rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    status = path.stat()
                    sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


def settle(folder: Path) -> None:
    """Wait until background merges stop changing a folder's size."""
    before = -1
    for _ in range(_SETTLE_LIMIT_S // _QUIET_S):
        now = folder_bytes(folder)
        if abs(now - before) <= now / 1000:
            return
        before = now
        time.sleep(_QUIET_S)
    note(f"{folder} is still changing after {_SETTLE_LIMIT_S} s; measuring anyway")


def _failure(log: Path) -> BenchmarkError:
    tail = log.read_text(errors="replace")[-_LOG_TAIL_CHARACTERS:]
    return BenchmarkError(f"A program failed or hung. {log} ends:\n{tail}")
