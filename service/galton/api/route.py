"""The route wrapper: a compute route is a request model, an example and a function to a result."""

from collections.abc import Callable, Iterable
from typing import Any, get_type_hints

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from galton.api.exchange import Exchange
from galton.api.operation import Operation
from galton.api.serving.capacity import Capacity


class ComputeRoute(APIRoute):
    """An operation's place in its FastAPI router, which answers for other methods than POST."""

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation.path, lambda: None, methods=["POST"], include_in_schema=False)
        self.operation = operation


class ComputeFirst:
    """Carries out compute routes ahead of FastAPI, which would parse their bodies on the event loop."""

    def __init__(self, app: ASGIApp, operations: Iterable[Operation], capacity: Capacity) -> None:
        self.app, self.capacity = app, capacity
        self.operation_at = {operation.path: operation for operation in operations}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and (operation := self.operation_at.get(scope["path"])):
            scope["route"] = operation
            await Exchange(operation, self.capacity, scope, receive, send).carry_out()
        else:
            await self.app(scope, receive, send)


def compute[E: Callable[..., Any]](
    router: APIRouter, path: str, example: dict[str, Any] | Callable[[], dict[str, Any]]
) -> Callable[[E], E]:
    """Serve a function of one `Request`. Its name is the operation id, and its docstring the description.

    The example is shown in OpenAPI, tested, and run at start-up so that no first request is slow: keep it small.
    """

    def register(endpoint: E) -> E:
        request_type, result_type = get_type_hints(endpoint).values()
        make_example = example if callable(example) else lambda: example
        operation = Operation(router.prefix + path, endpoint, request_type, result_type, make_example)
        router.routes.append(ComputeRoute(operation))
        return endpoint

    return register
