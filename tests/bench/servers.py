"""A server that costs little CPU, and a meter for a command's whole process tree."""

import asyncio
import contextlib
import resource
import subprocess
import threading
import time
from collections import defaultdict
from itertools import pairwise

import psutil

from tests.support.server import closed_port


class FastWeb:
    """`answer` maps a host and a path to a gzipped page, or to None for a 404."""

    def __init__(self, addresses, answer):
        self.port, self._addresses, self._answer = closed_port(), addresses, answer
        self.pages, self._times = 0, defaultdict(list)
        self._loop = asyncio.new_event_loop()

    def __enter__(self):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        self._server = self._loop.run_until_complete(
            asyncio.start_server(self._talk, self._addresses, self.port, backlog=4096)
        )
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._server.close)

    def gaps_under(self, seconds):
        return sum(b - a < seconds for times in self._times.values() for a, b in pairwise(times))

    async def _talk(self, reader, writer):
        with contextlib.suppress(OSError, asyncio.IncompleteReadError), contextlib.closing(writer):
            while head := (await reader.readuntil(b"\r\n\r\n")).decode():
                host = head.partition("Host: ")[2].partition(":")[0]
                self._times[host].append(time.monotonic())
                body = self._answer(host, head.split(" ")[1])
                self.pages += body is not None
                start = b"200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip" if body else b"404 Not Found"
                writer.write(b"HTTP/1.1 %b\r\nContent-Length: %d\r\n\r\n%b" % (start, len(body or b""), body or b""))
                await writer.drain()


def run_metered(command, most_s=3600):
    """Wall seconds, CPU seconds and peak resident bytes."""
    started, cpu, peak = time.monotonic(), {}, 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        resident = 0
        with contextlib.suppress(psutil.Error):
            for one in [process, *process.children(recursive=True)]:
                cpu[one.pid], resident = sum(one.cpu_times()[:2]), resident + one.memory_info().rss
                if time.monotonic() - started > most_s:
                    one.kill()
        peak = max(peak, resident)
        time.sleep(0.25)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} ended with {process.returncode}")
    return time.monotonic() - started, sum(cpu.values()), peak
