"""A reverse proxy on loopback, as a site would put in front of the server."""

import http.client
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PREFIX = "/cameras"


@contextmanager
def reverse_proxy(url):
    """Yields the URL at which it serves `url`: under a path, on a port of its own, with `Host` passed on."""

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{PREFIX}/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as server, suppress(ConnectionError):
                server.request(self.command, self.path.removeprefix(PREFIX), body, dict(self.headers))
                response = server.getresponse()
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                while piece := response.read1():
                    self.wfile.write(piece)
            return None

        do_GET = do_POST = do_DELETE = forward

    class Proxy(ThreadingHTTPServer):
        request_queue_size = 64  # a page asks for all of its scripts at once

    with Proxy(("127.0.0.1", 0), Forward) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}{PREFIX}/"
        finally:
            proxy.shutdown()
