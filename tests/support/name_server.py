"""A DNS server on loopback."""

import socketserver
import threading
import time

import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset


class NameServer(socketserver.ThreadingUDPServer):
    daemon_threads = True

    def __init__(self, names, wait_s=0):
        """`names` maps a name to its address, or to None for a server failure."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.names, self.wait_s, self.broken = names, wait_s, False
        self.questions, self.open, self.most_open = [], [], 0
        self.address = f"127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        server, query = self.server, dns.message.from_wire(self.request[0])
        question, reply = query.question[0], dns.message.make_response(query)
        name = question.name.to_text(omit_final_dot=True)
        server.questions.append(name)
        server.open.append(name)
        server.most_open = max(server.most_open, len(server.open))
        time.sleep(server.wait_s)
        if server.broken or server.names.get(name, "") is None:
            reply.set_rcode(dns.rcode.SERVFAIL)
        elif name not in server.names:
            reply.set_rcode(dns.rcode.NXDOMAIN)
        elif question.rdtype == dns.rdatatype.A:
            reply.answer.append(dns.rrset.from_text(question.name, 60, "IN", "A", server.names[name]))
        server.open.remove(name)
        self.request[1].sendto(reply.to_wire(), self.client_address)
