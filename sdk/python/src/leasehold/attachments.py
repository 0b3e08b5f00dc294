"""How a payload names a file, and how a message carries some."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from pydantic import GetCoreSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema, PydanticSerializationUnexpectedValue, SchemaSerializer, core_schema


@dataclass(frozen=True, slots=True)
class File:
    """A stored file, which never changes. As JSON it is `{"$file": ID}`."""

    id: str

    __pydantic_serializer__: ClassVar[SchemaSerializer]

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        written = core_schema.typed_dict_schema({"$file": core_schema.typed_dict_field(core_schema.str_schema())})
        read = core_schema.no_info_after_validator_function(lambda value: cls(value["$file"]), written)
        write = core_schema.plain_serializer_function_ser_schema(_written)
        either = core_schema.union_schema([core_schema.is_instance_schema(cls), read])
        return core_schema.json_or_python_schema(read, either, serialization=write)


def _written(file: object) -> dict[str, str]:
    if not isinstance(file, File):  # A union offers its value to each member, and others may have an `id` too.
        raise PydanticSerializationUnexpectedValue("expected a File")
    return {"$file": file.id}


# Pydantic looks here when it meets a file under no hint, as in a `dict`.
File.__pydantic_serializer__ = SchemaSerializer(File.__get_pydantic_core_schema__())


@dataclass(frozen=True, slots=True)
class UserMessage:
    """A turn's input or an answer. As a hint it takes both plain text and `{"text", "files"}`."""

    text: str
    files: list[File] = field(default_factory=list)

    @classmethod
    def of(cls, value: Any) -> Self:
        """Reads plain JSON, such as what `ask_user` gives."""
        return TypeAdapter(cls).validate_python(value)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        text = core_schema.no_info_after_validator_function(cls, core_schema.str_schema())
        return core_schema.union_schema([handler(source), text])
