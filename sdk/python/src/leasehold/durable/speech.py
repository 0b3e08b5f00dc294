"""What a durable function has emitted since its last decision, and the request that streams it."""

from .._serving import Listener


class Speech:
    def __init__(self) -> None:
        self._pieces: list[tuple[object, str]] = []
        """Each with the step that emitted it, if one did."""
        self._listener: Listener | None = None

    def add(self, step: object, text: str) -> None:
        self._pieces.append((step, text))
        if self._listener:
            self._listener(text)

    def listen(self, listener: Listener | None) -> None:
        """Each request starts from nothing, since Leasehold takes back what an earlier attempt has streamed."""
        self._listener = listener
        if listener:
            listener(self._text())

    def take_back(self, step: object) -> None:
        self._pieces = [piece for piece in self._pieces if piece[0] is not step]

    def end(self) -> str:
        """The text, for a decision."""
        text, self._pieces, self._listener = self._text(), [], None
        return text

    def _text(self) -> str:
        return "".join(text for _, text in self._pieces)
