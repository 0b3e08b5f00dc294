"""The user's process under DBOS, which runs tasks from a queue: dbos_app.py PORT DATABASE"""

import sys
from threading import Lock

from dbos import DBOS  # type: ignore[import-not-found]

from task_server import serve, value_of

WORKFLOWS_AT_ONCE = 16
POLL_SECONDS = 0.05

take_step = DBOS.step()(value_of)
# Hundreds of threads that all ask for a connection would keep the workflows from the pool.
submitting = Lock()


def run(steps: int) -> str:
    for step in range(1, steps + 1):
        take_step(step)
    return "succeeded"


workflow = DBOS.workflow()(run)


def submit(steps: int) -> str:
    with submitting:
        return str(DBOS.enqueue_workflow("tasks", workflow, steps).workflow_id)


def wait(task: str) -> str:
    return str(DBOS.retrieve_workflow(task).get_result(polling_interval_sec=POLL_SECONDS))


port, database = sys.argv[1:]
DBOS(
    config={
        "name": "bench",
        "application_version": "bench",
        "executor_id": port,
        "system_database_url": database,
        "sys_db_pool_size": WORKFLOWS_AT_ONCE + 4,
        "enable_otlp": False,
        "log_level": "ERROR",
    }
)
DBOS.launch()
DBOS.register_queue("tasks", worker_concurrency=WORKFLOWS_AT_ONCE, polling_interval_sec=POLL_SECONDS)
serve(int(port), submit, wait)
