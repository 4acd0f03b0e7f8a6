"""The fitted Model that users store and post back, and what a simulation may ask of one."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Protocol, runtime_checkable

from pydantic import GetCoreSchemaHandler, ValidationError
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from galton.engine.errors import Refusal, pointer_to
from galton.engine.shapes import Floats, Matrix, Record, refusing

FORMAT = 1


class Model(Record):
    """A subclass that gives `kind` a default is a kind of stored fit, and its fields are the stored form.

    A posted Model is untrusted: the subclass's validators check whatever its methods rely on, and raise
    `ValueError`. The stored form is a promise to users, held by the files in `tests/stored_models`.
    """

    kinds: ClassVar[dict[str, type[Model]]] = {}

    format: Literal[1] = 1
    kind: str

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            Model.kinds[kind] = cls


@runtime_checkable
class Drawable(Protocol):
    """A Model whose uncertainty can be drawn from."""

    def drawn_terms(self) -> Sequence[str]:
        """The keys that `draw` returns: each coefficient's term, and "" for a new observation if it has one."""

    def draw_dimensions(self) -> int:
        """How many uniform numbers one joint draw takes."""

    def draw(self, uniforms: Matrix) -> Mapping[str, Floats]:
        """One joint draw for each column of `uniforms`, which has `draw_dimensions()` rows and may be overwritten."""


def open_model(stored: object) -> Model:
    if isinstance(stored, Model):
        return stored
    advice = "Send the `model` of a fit exactly as it was returned."
    if not isinstance(stored, dict) or type(stored.get("format")) is not int:
        raise Refusal(f"This is not a Model: it has no `format`. {advice}", "invalid_model")
    if stored["format"] != FORMAT:
        raise Refusal(f"This release opens Models of format {FORMAT} only.", "invalid_model", "#/format")
    if not isinstance(kind := stored.get("kind"), str) or kind not in Model.kinds:
        raise Refusal(f"The Model is of no known kind. {advice}", "invalid_model", "#/kind")
    try:
        return Model.kinds[kind].model_validate(stored)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        fault, pointer = first["msg"].removeprefix("Value error, "), pointer_to(*first["loc"])
    except Refusal as refusal:
        fault, pointer = refusal.detail, "#"
    raise Refusal(f"The Model is damaged: {fault.rstrip('.')}. {advice}", "invalid_model", pointer)


class _FreeForm:
    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(refusing(open_model))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: object) -> JsonSchemaValue:
        return {"type": "object", "additionalProperties": True}


StoredModel = Annotated[Model, _FreeForm()]
"""A Model as a field of a request or result."""
