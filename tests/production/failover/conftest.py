from collections.abc import Callable

import pytest


@pytest.fixture
def report(capsys: pytest.CaptureFixture[str]) -> Callable[[str], None]:
    """Shows a run's figures, also when its test passes."""

    def show(figures: str) -> None:
        with capsys.disabled():
            print(f"\n    {figures}")

    return show
