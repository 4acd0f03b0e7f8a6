"""One compute route, apart from HTTP."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from galton.api.fields import GroupedRequest, Request, TableRequest
from galton.engine.groups import for_each_group
from galton.engine.results import Result, with_warnings


@dataclass(frozen=True)
class Operation:
    path: str
    endpoint: Callable[[Any], Result]
    request_type: type[Request]
    result_type: type
    example: Callable[[], dict[str, Any]]

    @cached_property
    def takes_file(self) -> bool:
        return issubclass(self.request_type, TableRequest)

    @cached_property
    def takes_groups(self) -> bool:
        return issubclass(self.request_type, GroupedRequest)

    def answer(self, request: Any) -> Result:
        if self.takes_groups and (by := request.by) is not None:
            return with_warnings(
                lambda: for_each_group(
                    request.data, by, lambda rows: self.endpoint(request.model_copy(update={"data": rows}))
                )
            )
        return with_warnings(lambda: self.endpoint(request))

    def is_quick(self, request: Any) -> bool:
        return not (self.takes_groups and request.by is not None) and request.is_quick()
