"""The calls that the server answers. Each docstring here is shown on the OpenAPI page."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from typing import Any
from urllib.parse import quote

from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from ..documents.files import SourceFile, read_file, text_segment
from ..documents.identification import require_language
from ..errors import InputError
from . import schemas
from .answers import details, text_answer
from .bodies import checked, read_fields
from .directions import Direction, Directions
from .downloads import Downloads
from .guard import busy, error_answer
from .lanes import Task, open_lanes
from .settings import Settings
from .uploads import uploaded

PROGRESS_SECONDS = 0.25

Detected = tuple[Task, schemas.Detection | None]


class Api:
    def __init__(self, directions: Directions, settings: Settings) -> None:
        self.directions, self.settings = directions, settings
        self.lanes, self.downloads = open_lanes(settings.max_requests), Downloads()

    async def translate(self, request: Request) -> Response:
        """Translate a text, or a list of texts, as LibreTranslate's clients ask for it."""
        asked = checked(await self._fields(request), schemas.TextRequest)
        files = self._segments("q", asked.q, asked.format, asked)
        count = 1 + min(asked.alternatives, schemas.MOST_ALTERNATIVES)
        search = {"num_beams": 1 + schemas.MOST_ALTERNATIVES, "num_return_sequences": count} if count > 1 else {}
        found = await asyncio.to_thread(lambda: [self._task(asked, file, **search) for file in files])
        tasks, detections = [task for task, _ in found], [detection for _, detection in found]
        return await self._answer(
            request, tasks, lambda: asyncio.to_thread(text_answer, asked, tasks, detections), asked.progress
        )

    async def translate_file(self, request: Request) -> Response:
        """Translate a file, and give the address of the translation."""
        fields = await self._fields(request)
        asked = checked(fields, schemas.FileRequest)
        if not isinstance(fields.get("file_name"), str):
            raise InputError("file: Send it as multipart/form-data, with its name.")
        self._check_length(asked.characters())
        path = uploaded(fields["file_name"], asked.file)
        source = self.directions.named(None if asked.source == "auto" else asked.source, asked.target).source

        def read() -> Detected:
            task, detection = self._task(asked, read_file(path, asked.format, asked.encoding, source))
            if not (detection or asked.any_language):
                require_language(task.file, source, asked.target)
            return task, detection

        async def answer() -> schemas.FileAnswer:
            content = await asyncio.to_thread(lambda: b"".join(task.file.content.encode(task.result().texts)))
            token = self.downloads.add(f"{path.stem}.{task.direction.target}{path.suffix}", content)
            url = str(request.url_for("download", token=token))
            return schemas.FileAnswer(translatedFileUrl=url, **await asyncio.to_thread(details, asked, task, detection))

        task, detection = await asyncio.to_thread(read)
        return await self._answer(request, [task], answer, asked.progress)

    async def download(self, request: Request) -> Response:
        """Get a translated file. Its address cannot be guessed, and needs no key."""
        if not (found := self.downloads.fetch(request.path_params["token"])):
            raise HTTPException(404, "There is no such file. A translation is kept for ten minutes.")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(found.name, safe='')}"}
        return Response(found.content, headers=headers, media_type="application/octet-stream")

    async def inference(self, request: Request) -> Response:
        """Translate as `huggingface_hub.InferenceClient` asks for it."""
        asked = checked(await self._fields(request), schemas.InferenceRequest)
        given = asked.parameters
        direction = _with_options(
            self.directions.named(given.src_lang, given.tgt_lang),
            clean_up_tokenization_spaces=given.clean_up_tokenization_spaces,
            **given.keywords() | given.generate_parameters.model_dump(),
        )
        tasks = [Task(direction, file) for file in self._segments("inputs", asked.inputs, "text", given)]

        async def answer() -> list[schemas.InferenceAnswer]:
            return [schemas.InferenceAnswer(translation_text=task.result().texts[0]) for task in tasks]

        return await self._answer(request, tasks, answer)

    async def detect(self, request: Request) -> Response:
        """Tell the languages of a text, the likeliest first."""
        asked = checked(await self._fields(request), schemas.DetectRequest)
        self._check_length(len(asked.q))
        return _json(self.directions.detect(asked.q))

    async def languages(self, request: Request) -> Response:
        """List the languages, each with those into which it is translated."""
        return _json(self.directions.languages())

    async def health(self, request: Request) -> Response:
        """Tell whether the server takes requests."""
        return _json(schemas.Health(status="ok"))

    async def _fields(self, request: Request) -> dict[str, Any]:
        fields = await read_fields(request, self.settings.max_megabytes)
        if key := self.settings.api_key:
            offered = fields.get("api_key"), request.headers.get("authorization", "").partition(" ")[2]
            if not any(
                secrets.compare_digest(each.encode(), key.encode()) for each in offered if isinstance(each, str)
            ):
                raise HTTPException(403, "The API key is missing or wrong.")
        return fields

    def _check_length(self, characters: int) -> None:
        if characters > (limit := self.settings.max_characters):
            raise HTTPException(
                413,
                f"The request has {characters:,} characters, and the limit is {limit:,}. Send a long text as a file.",
            )

    def _segments(
        self, field: str, texts: str | list[str], format_name: str, wishes: schemas.Wishes
    ) -> list[SourceFile]:
        named = {field: texts} if isinstance(texts, str) else {f"{field}[{i}]": text for i, text in enumerate(texts)}
        self._check_length(sum(map(len, named.values())) + wishes.characters())
        return [text_segment(name, text, format_name, True) for name, text in named.items()]

    def _task(self, asked: schemas.Asked, file: SourceFile, **search: int) -> Detected:
        if asked.source == "auto":
            direction, detection = self.directions.detected(file, asked.target)
            return Task(_with_options(direction, **asked.keywords(), **search), file), detection
        direction = self.directions.named(asked.source, asked.target)
        return Task(_with_options(direction, **asked.keywords(), **search), file), None

    async def _answer(
        self,
        request: Request,
        tasks: Sequence[Task],
        answer: Callable[[], Awaitable[Any]],
        shows_progress: bool = False,
    ) -> Response:
        work = self._work(tasks)
        await anext(work)  # a full lane is refused before any answer has begun
        if shows_progress:
            return StreamingResponse(_lines(work, answer), media_type="application/x-ndjson")
        async with aclosing(work):
            async for _ in work:
                if await request.is_disconnected():
                    raise ClientDisconnect
        return _json(await answer())

    async def _work(self, tasks: Sequence[Task]) -> AsyncGenerator[float, None]:
        """The share that is done, now and then until all is. Closing this drops the rest."""
        size = sum(task.size for task in tasks)
        lane = next(lane for lane in self.lanes if size <= lane.longest)
        if lane.requests >= lane.max_requests:
            raise busy()
        lane.requests += 1
        try:
            lane.add(tasks)
            pending = {asyncio.wrap_future(task.outcome) for task in tasks}
            while True:
                yield sum(task.progress * task.size for task in tasks) / max(1, size)
                if pending:
                    _, pending = await asyncio.wait(pending, timeout=PROGRESS_SECONDS)
                if not pending:
                    return
        finally:
            lane.requests -= 1
            lane.drop(tasks)


def _with_options(direction: Direction, **keywords: Any) -> Direction:
    return direction._replace(options=direction.options.updated(**keywords))


def _json(answer: Any) -> Response:
    return Response(to_json(answer, exclude_none=True), media_type="application/json")


async def _lines(work: AsyncGenerator[float, None], answer: Callable[[], Awaitable[Any]]) -> AsyncIterator[bytes]:
    try:
        async with aclosing(work):
            async for share in work:
                yield to_json({"progress": round(share, 3)}) + b"\n"
        last = _json(await answer())
    except Exception as error:
        last = error_answer(error)
    yield bytes(last.body) + b"\n"
