"""What the fault tests rely on."""

import signal
import socket
import sys

import pytest

from ..rig.process import Processes, free_port

SLOW_TO_END = """
import signal, socket, sys, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("listening", flush=True)
signal.sigtimedwait([signal.SIGTERM], 60)
time.sleep(1)
"""


def test_kill_waits_for_the_server_behind_a_script(processes: Processes) -> None:
    port = free_port()
    script = ("sh", "-c", '"$@" & wait', "sh", sys.executable, "-c", SLOW_TO_END, port)
    process = processes.start("server", *script, stop_signal=signal.SIGTERM)
    process.await_log("listening")
    process.kill()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port)).close()
