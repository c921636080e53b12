"""Enqueue DBOS workflows. Later releases finish this one's queue, so the names can't change."""

import time
from secrets import token_hex

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

APPLICATION = "firstfail"
VERSION = "1"  # DBOS's default is a hash of the source, which strands the queue at every release
WORKFLOW = "firstfail.task"


class Workflows:
    """Runs no workflow itself, so `firstfail queue` can use it beside a server."""

    def __init__(self, engine: sa.Engine) -> None:
        """Pass the engine that opens the transactions, or DBOS compiles its SQL each time."""
        self._client = DBOSClient(
            system_database_engine=engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            lazy=True,
        )

    def enqueue(
        self, connection: sa.Connection, queue: str, lane: str, priority: int, delay: float
    ) -> str:
        """Add a workflow within the caller's transaction, and return its id."""
        # DBOS orders a lane by time and then by id, and a transaction's rows share their time.
        workflow = f"{time.time_ns():020}-{token_hex(6)}"
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "workflow_id": workflow,
            "app_version": VERSION,
            "queue_name": queue,
            "queue_partition_key": lane,
            "priority": priority,
        }
        if delay > 0:
            options["delay_seconds"] = delay
        self._client.enqueue_in_transaction(connection, options, workflow, queue)
        return workflow
