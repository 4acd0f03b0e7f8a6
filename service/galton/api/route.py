"""The route wrapper: a compute route is a request model, an example and a function to a result."""

from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from galton.api.exchange import Exchange
from galton.api.operation import Operation

E = TypeVar("E", bound=Callable[..., Any])


class ComputeRoute(APIRoute):
    """FastAPI finds the route. It does not read the body, which it would parse on the event loop."""

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation.path, lambda: None, methods=["POST"], include_in_schema=False)
        self.operation = operation

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "POST":
            await Exchange(self.operation, scope, receive, send).carry_out()
        else:
            await super().handle(scope, receive, send)


def compute(router: APIRouter, path: str, example: dict[str, Any] | Callable[[], dict[str, Any]]) -> Callable[[E], E]:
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
