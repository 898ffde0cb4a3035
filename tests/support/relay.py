"""TCP relays on loopback that make a server fail: in the middle of a reply, or at chosen requests."""

import contextlib
import re
import select
import socket
import socketserver
import threading
import time

_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, sent = self.server, 0
        with socket.create_connection(("127.0.0.1", relay.target_port)) as upstream, contextlib.suppress(OSError):
            while ready := select.select([self.request, upstream], [], [], 60)[0]:
                if not (data := ready[0].recv(16_384)):
                    return
                sent += len(data) * (ready[0] is upstream)
                if sent > relay.after_bytes and not relay.has_broken:
                    relay.has_broken = True
                    return
                if ready[0] is not upstream and self._is_refused(data):
                    self.request.sendall(_REFUSAL)
                    return
                (self.request if ready[0] is upstream else upstream).sendall(data)

    def _is_refused(self, data):
        faults = self.server.faults
        wait_s = faults.pop(next((pattern for pattern in list(faults) if re.match(pattern, data)), None), 0)
        time.sleep(wait_s or 0)
        return wait_s is None


@contextlib.contextmanager
def relaying(url, after_bytes=float("inf"), faults=()):
    """Cut one reply `after_bytes`. The first request to match a key of `faults` waits, or for None is refused."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as relay:
        relay.daemon_threads, relay.has_broken, relay.after_bytes, relay.faults = True, False, after_bytes, dict(faults)
        relay.target_port, relay.url = int(url.rpartition(":")[2]), f"http://127.0.0.1:{relay.server_address[1]}"
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
