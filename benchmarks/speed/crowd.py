"""Stands in for many browsers. Each asks for just what the site's script would ask for."""

import asyncio
import random
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

import httpx

Waits = defaultdict[str, list[float]]
"""Seconds until the whole answer had come, by kind of page."""


class Browser:
    def __init__(self, url: str, login: str, waits: Waits) -> None:
        self.client = httpx.AsyncClient(base_url=url, trust_env=False, verify=False, timeout=None)
        self.login, self._waits, self._csrf = login, waits, ""
        self._random = random.Random(login)

    async def log_in(self, password: str) -> None:
        await self._read_token()
        await self.send("/login", login=self.login, password=password)
        await self._read_token()

    async def _read_token(self) -> None:
        page = await self.client.get("/login", follow_redirects=True)
        self._csrf = re.findall(r'name="csrf" value="(\w+)"', page.text)[0]

    async def get(self, path: str) -> None:
        await self._timed("GET", path, 200)

    async def send(self, path: str, **fields: str) -> str:
        """Returns where it leads."""
        answer = await self._timed("POST", path, 303, data={"csrf": self._csrf, **fields})
        return answer.headers["location"]

    async def _timed(self, method: str, path: str, status: int, **options: Any) -> httpx.Response:
        started = time.perf_counter()
        async with self.client.stream(method, path, **options) as answer:
            # Not unpacked: real browsers do that on cores of their own.
            async for _ in answer.aiter_raw():
                pass
        if answer.status_code != status:
            raise RuntimeError(f"{method} {path} gave {answer.status_code}")
        kind = re.sub(r"/([A-Z]|\d+)\b", "/*", path.partition("?")[0])
        owner = " (jury)" if self.login == "jury" else ""
        self._waits[f"{method} {kind}{owner}"].append(time.perf_counter() - started)
        return answer

    async def keep_open(self, path: str) -> None:
        board = "public" if path == "/scoreboard" else ""
        wanted = {"own": asyncio.Event(), "board": asyncio.Event()}
        query = f"/live?since={time.time_ns() // 10**6}&board={board}"
        async with asyncio.TaskGroup() as group, self.client.stream("GET", query) as stream:
            stream.raise_for_status()
            group.create_task(self._refresh(wanted["own"], path, 0))
            group.create_task(self._refresh(wanted["board"], f"/scoreboard/table?{board}", 0.4))
            async for line in stream.aiter_lines():
                if line.startswith("data: "):
                    wanted["board" if line.endswith("board") else "own"].set()
            raise RuntimeError("a live page was cut off")

    async def _refresh(self, wanted: asyncio.Event, path: str, spread_seconds: float) -> None:
        while await wanted.wait():
            await asyncio.sleep(self._random.random() * spread_seconds)
            wanted.clear()
            await self.get(path)
            await asyncio.sleep(0.5 if self.login == "jury" else 0.05)

    async def now_and_then(
        self, mean_seconds: float, act: Callable[["Browser", random.Random], Awaitable[None]]
    ) -> None:
        while True:
            await asyncio.sleep(self._random.expovariate(1 / mean_seconds))
            await act(self, self._random)
