"""Words for an exception of a durable function, which point at the user's own lines."""

import sysconfig
import traceback
from pathlib import Path

from .record import Key

_PATHS = sysconfig.get_paths()
_SDK = str(Path(__file__).parents[1])
_LIBRARIES = (_SDK, _PATHS["stdlib"], _PATHS["purelib"], _PATHS["platlib"])
# Leasehold keeps 2 KiB of a message.
_MAX_TEXT, _MAX_FRAMES = 1000, 5


class StepCrashed(Exception):
    """A step's function raised `error`. That is not recorded, and the step is tried again."""

    def __init__(self, key: Key, error: BaseException) -> None:
        super().__init__(key, error)
        self.key, self.error = key, error


def leaves(error: BaseException) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in leaves(inner)]
    return [error]


def explain(error: BaseException, *, with_type: bool) -> str:
    """The exception's text and the user's frames, innermost first."""
    leaf = leaves(error)[0]
    text = f"{type(leaf).__name__}: {leaf}" if with_type else str(leaf)
    return text[:_MAX_TEXT] + where(error)


def where(error: BaseException) -> str:
    leaf = leaves(error)[0]
    frames = traceback.extract_tb(error.__traceback__) + traceback.extract_tb(
        None if leaf is error else leaf.__traceback__
    )
    own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
    # The app itself may be installed as a package.
    own = own or [frame for frame in frames if not frame.filename.startswith(_SDK)]
    places = [f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in own[::-1][:_MAX_FRAMES]]
    return f" (at {', from '.join(places)})" if places else ""
