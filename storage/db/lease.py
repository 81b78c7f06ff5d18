"""The leader's lease among the instances on one PostgreSQL database. Expiry uses only the database's clock."""

from typing import Any
from uuid import uuid4

from psycopg_pool import AsyncConnectionPool

from storage.db.database import translate_outage_errors

_ACQUIRE = """
INSERT INTO lease VALUES (1, %(holder_id)s, now() + make_interval(secs => %(duration)s))
ON CONFLICT (id) DO UPDATE SET holder = excluded.holder, ends = excluded.ends
WHERE lease.holder = excluded.holder OR lease.ends <= now()
"""
_EXTEND = "UPDATE lease SET ends = now() + make_interval(secs => %(duration)s) WHERE holder = %(holder_id)s"


class Lease:
    def __init__(self, pool: AsyncConnectionPool[Any]) -> None:
        self._pool = pool
        self._holder_id = uuid4().hex

    async def acquire_lease(self, duration: float) -> bool:
        """Hold the lease for `duration` seconds. Return False if another instance holds it."""
        return await self._update_lease(_ACQUIRE, duration)

    async def extend_lease(self, duration: float) -> bool:
        """Renew the lease, even an expired one, for `duration` seconds. Return False if another has acquired it."""
        return await self._update_lease(_EXTEND, duration)

    async def release_lease(self) -> None:
        await self._update_lease(_EXTEND, 0)

    async def _update_lease(self, statement: str, duration: float) -> bool:
        parameters = {"holder_id": self._holder_id, "duration": float(duration)}
        with translate_outage_errors():
            async with self._pool.connection() as connection:
                cursor = await connection.execute(statement, parameters)
                return bool(cursor.rowcount)
