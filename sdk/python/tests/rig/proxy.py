"""A TCP proxy that records requests, and can lose a reply after the server has acted."""

import socket
from contextlib import suppress
from threading import Event, Lock, Thread
from urllib.parse import urlsplit


class Proxy:
    def __init__(self, target: str | None = None) -> None:
        self.target = target
        self.lost = Event()
        """Set once the server has sent a reply that was not passed on."""
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._lock = Lock()
        self._is_held = False
        self._sockets: list[socket.socket] = []
        self._requests: list[bytearray] = []
        self._to_lose, self._times = b"", 0
        Thread(target=self._accept, daemon=True).start()

    def lose_reply(self, to: bytes, *, times: int = 1) -> None:
        self._to_lose, self._times = to, times

    def hold(self) -> None:
        """Turns new connections away until `release`."""
        self._is_held = True

    def release(self) -> None:
        self._is_held = False

    def count(self, text: bytes) -> int:
        """How often clients have sent this."""
        return sum(sent.count(text) for sent in self._requests)

    def cut(self) -> None:
        for each in self._sockets[:]:
            _shut(each)

    def __enter__(self):
        return self

    def __exit__(self, *_) -> None:
        for each in [self._listener, *self._sockets]:
            _shut(each)
            each.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self._is_held:
                    client.close()
                    continue
                server = socket.create_connection(("127.0.0.1", urlsplit(self.target).port))
                self._sockets += [client, server]
                self._requests.append(sent := bytearray())
                doomed = Event()
                Thread(target=self._forward, args=(client, server, sent, doomed), daemon=True).start()
                Thread(target=self._answer, args=(client, server, doomed), daemon=True).start()

    def _forward(self, client, server, sent: bytearray, doomed: Event) -> None:
        with suppress(OSError):
            while data := client.recv(65536):
                sent += data
                with self._lock:
                    if self._times and self._to_lose in data:
                        self._times -= 1
                        doomed.set()
                server.sendall(data)
        _shut(server)

    def _answer(self, client, server, doomed: Event) -> None:
        with suppress(OSError):
            while data := server.recv(65536):
                if doomed.is_set():
                    self.lost.set()
                    break
                client.sendall(data)
        _shut(client)


def _shut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
