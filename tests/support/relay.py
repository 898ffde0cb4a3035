"""TCP relays on loopback that make a server fail: in the middle of a reply, or at chosen requests."""

import contextlib
import re
import select
import socket
import socketserver
import threading
import time

_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


_SLOW_DOWN = (
    b"HTTP/1.1 503 Slow Down\r\nContent-Length: 36\r\nConnection: close\r\n\r\n<Error><Code>SlowDown</Code></Error>"
)


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, sent = self.server, 0
        if relay.tls:
            self.request = relay.tls.wrap_socket(self.request, server_side=True)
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
                if ready[0] is not upstream:
                    if time.time() < relay.slow_down_until:
                        self.request.sendall(_SLOW_DOWN)
                        return
                    relay.heads += re.findall(rb"(?s)^[A-Z]+ /.*?\r\n\r\n", data)
                    time.sleep(len(data) / relay.upload_bytes_per_s)
                (self.request if ready[0] is upstream else upstream).sendall(data)

    def _is_refused(self, data):
        faults = self.server.faults
        wait_s = faults.pop(next((pattern for pattern in list(faults) if re.match(pattern, data)), None), 0)
        time.sleep(wait_s or 0)
        return wait_s is None


@contextlib.contextmanager
def relaying(url, after_bytes=float("inf"), faults=(), upload_bytes_per_s=float("inf"), tls=None):
    """Cut one reply `after_bytes`. The first request to match a key of `faults` waits, or for None is refused."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as relay:
        relay.daemon_threads, relay.has_broken, relay.after_bytes, relay.faults = True, False, after_bytes, dict(faults)
        relay.target_port, relay.url = (
            int(url.rpartition(":")[2]),
            f"http{'s' * bool(tls)}://127.0.0.1:{relay.server_address[1]}",
        )
        relay.upload_bytes_per_s, relay.tls, relay.slow_down_until, relay.heads = upload_bytes_per_s, tls, 0, []
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
