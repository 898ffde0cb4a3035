"""A TCP relay on loopback that cuts one connection in the middle of a reply."""

import contextlib
import select
import socket
import socketserver
import threading


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, sent = self.server, 0
        with socket.create_connection(("127.0.0.1", relay.target_port)) as upstream, contextlib.suppress(OSError):
            while ready := select.select([self.request, upstream], [], [], 5)[0]:
                if not (data := ready[0].recv(16_384)):
                    return
                sent += len(data) * (ready[0] is upstream)
                if sent > relay.after_bytes and not relay.has_broken:
                    relay.has_broken = True
                    return
                (self.request if ready[0] is upstream else upstream).sendall(data)


@contextlib.contextmanager
def breaking_once(url, after_bytes):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as relay:
        relay.daemon_threads, relay.has_broken, relay.after_bytes = True, False, after_bytes
        relay.target_port, relay.url = int(url.rpartition(":")[2]), f"http://127.0.0.1:{relay.server_address[1]}"
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
