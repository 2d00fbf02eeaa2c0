"""A client that makes the page's requests, with no browser."""

import json
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlsplit


class Client:
    def __init__(self, url):
        address = urlsplit(url)
        self.port, self.token = address.port, parse_qs(address.query)["token"][0]
        self.revision = 0

    def request(self, path, body=None, **headers):
        """The status and the text of the answer. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        connection = HTTPConnection("127.0.0.1", self.port)
        try:
            method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, path, text, {k: v for k, v in headers.items() if v})
            answer = connection.getresponse()
            return answer.status, answer.read().decode()
        finally:
            connection.close()

    def do(self, action, **body):
        """The cause, if it is refused."""
        answer = json.loads(self.request(f"/{action}", {"revision": self.revision, **body})[1])
        self.revision = answer["revision"]
        return answer["refused"]

    def edit(self, *changes):
        """Each change is the keys of a setting, and then its value in TOML."""
        changes = [(keys, value) for *keys, value in changes]
        return self.do("edit", label="edit", changes=changes)

    def report(self, shown):
        return json.loads(self.request(f"/report?shown={shown}")[1])
