"""A stand-in for Confluent's schema registry, written from its published REST API.

It has what producers and consumers call: schemas by id, a subject's versions, and registering and
looking up a schema. It judges no compatibility, but refuses the subjects in `frozen`.
"""

import json
import ssl
import threading
import unittest
from collections.abc import Mapping, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote, urlsplit

from tests.servers import HOST, free_port

Json = dict[str, Any]


class Refusal(Exception):
    """The first three digits of the code are the HTTP status."""

    def __init__(self, code: int, message: str):
        self.status = int(str(code)[:3])
        self.body = {"error_code": code, "message": message}


class Registry:
    """`authorization` is the header that each request must have. `stop` keeps the port and the
    schemas for the next `start`."""

    def __init__(self, authorization: str | None = None, tls: ssl.SSLContext | None = None):
        self.authorization, self.tls = authorization, tls
        self.port = free_port()
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self.port}"
        self.schemas: list[Json] = []  # by id, from 1
        self.subjects: dict[str, list[int]] = {}  # the ids of their versions
        self.frozen: set[str] = set()
        self.failures = 0  # how many more requests get an internal error
        self.requests: list[str] = []  # as "GET /path"
        self.lock = threading.RLock()
        self.server: ThreadingHTTPServer | None = None

    def register(
        self,
        subject: str,
        schema: Any,
        references: Sequence[Mapping[str, Any]] = (),
        schema_type: str = "AVRO",
    ) -> int:
        """Takes a schema as text or as parsed JSON, and gives its id."""
        entry: Json = {"schema": schema if isinstance(schema, str) else json.dumps(schema)}
        if references:
            entry["references"] = list(references)
        if schema_type != "AVRO":
            entry["schemaType"] = schema_type
        with self.lock:
            if entry not in self.schemas:
                self.schemas.append(entry)
            number = self.schemas.index(entry) + 1
            if number not in self.subjects.setdefault(subject, []):
                self.subjects[subject].append(number)
        return number

    def schema(self, number: int) -> Any:
        return json.loads(self.schemas[number - 1]["schema"])

    def versions(self, subject: str) -> list[int]:
        if subject not in self.subjects:
            raise Refusal(40401, f"Subject '{subject}' not found.")
        return self.subjects[subject]

    def version(self, subject: str, version: str) -> Json:
        ids = self.versions(subject)
        place = len(ids) if version in ("latest", "-1") else int(version)
        if not 1 <= place <= len(ids):
            raise Refusal(40402, f"Version {version} not found.")
        number = ids[place - 1]
        return {"subject": subject, "version": place, "id": number, **self.schemas[number - 1]}

    def post(self, subject: str, body: Json) -> Json:
        if subject in self.frozen:
            raise Refusal(409, "Schema being registered is incompatible with an earlier schema")
        try:
            json.loads(body["schema"])
        except (KeyError, ValueError):
            raise Refusal(42201, "Invalid schema") from None
        return {"id": self.register(subject, body["schema"], body.get("references") or ())}

    def answer(self, method: str, path: Sequence[str], body: Json) -> Any:
        match method, *path:
            case "GET", "schemas", "ids", number:
                if not 1 <= int(number) <= len(self.schemas):
                    raise Refusal(40403, f"Schema {number} not found")
                return self.schemas[int(number) - 1]
            case "GET", "subjects":
                return sorted(self.subjects)
            case "GET", "subjects", subject, "versions":
                return list(range(1, len(self.versions(subject)) + 1))
            case "GET", "subjects", subject, "versions", version:
                return self.version(subject, version)
            case "POST", "subjects", subject, "versions":
                return self.post(subject, body)
            case "POST", "subjects", subject:
                for place, known in enumerate(self.versions(subject), 1):
                    if self.schema(known) == json.loads(body["schema"]):
                        return self.version(subject, str(place))
                raise Refusal(40403, "Schema not found")
        raise Refusal(404, "HTTP 404 Not Found")

    def respond(self, request: BaseHTTPRequestHandler) -> tuple[int, Any]:
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"] or 0)) or "{}")
        path = [unquote(part) for part in urlsplit(request.path).path.split("/")[1:]]
        with self.lock:
            self.requests.append(f"{request.command} {request.path}")
            try:
                if self.authorization not in (None, request.headers["Authorization"]):
                    raise Refusal(401, "Unauthorized")
                if self.failures:
                    self.failures -= 1
                    raise Refusal(50001, "Error in the backend data store")
                return 200, self.answer(request.command, path, body)
            except Refusal as refusal:
                return refusal.status, refusal.body

    def start(self) -> None:
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, answer = registry.respond(self)
                text = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

            def do_POST(self) -> None:
                self.do_GET()

            def log_message(self, *_: Any) -> None:
                pass

        self.server = ThreadingHTTPServer((HOST, self.port), Handler)
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        if self.server:
            self.server.shutdown()
            self.server.server_close()
        self.server = None

    def for_module(self) -> "Registry":
        """Starts it for the rest of a test module."""
        unittest.addModuleCleanup(self.stop)
        self.start()
        return self

    def __enter__(self) -> "Registry":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
