"""One compute route, apart from HTTP."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from galton.api.fields import GroupedRequest, Request
from galton.engine.groups import for_each_group
from galton.engine.results import Result, with_warnings


@dataclass(frozen=True)
class Operation:
    path: str
    endpoint: Callable[[Any], Result]
    request_type: type[Request]
    result_type: type[Result]
    example: Callable[[], dict[str, Any]]

    def answer(self, request: Request) -> Result:
        if isinstance(request, GroupedRequest) and (by := request.by) is not None:
            return with_warnings(
                lambda: for_each_group(
                    request.data, by, lambda rows: self.endpoint(request.model_copy(update={"data": rows}))
                )
            )
        return with_warnings(lambda: self.endpoint(request))

    def is_quick(self, request: Request) -> bool:
        return getattr(request, "by", None) is None and request.is_quick()
