"""The JSON API's description, in OpenAPI 3.1."""

from typing import Any, assert_never

from expert.model.terms import Attribute, Kind
from expert.values import to_json
from expert.web.limits import MOST_ANSWERS
from expert.web.site import Site

Schema = dict[str, Any]

_TEXT, _NUMBER, _FLAG = ({"type": name} for name in ("string", "number", "boolean"))
_SCALAR = {"type": ["string", "number", "boolean"]}
_CERTAINTY = {"type": "number", "minimum": -1, "maximum": 1}
_ERRORS = {
    "400": "The body is not of the right form",
    "403": "A form on another site sent it",
    "408": "The body came too slowly",
    "413": "The body is too large, or has too many facts or answers",
    "422": "The rulebase cannot use a fact, an answer or the statement; or the case met a limit",
    "500": "A function that the rules call has failed",
    "503": "The server is busy, or cannot record the case or load its edited rulebase",
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "schema": _TEXT,
    "description": "A repeat with the same key and body gets the same reply, calls no function and is not recorded.",
}


def describe(site: Site) -> Schema:
    """The document, with the rulebase's declared inputs as the fields of `facts`."""
    run = _request(backward=_about(_FLAG, "Chain backward from the goals"), trace=_about(_FLAG, "List the firings"))
    explain = _request(
        answers=_ref("Answers"),
        statement=_about(_TEXT, "Such as `fault is flat battery`"),
        why_not=_about(_FLAG, "Give the why-not, and not the proof"),
    )
    explain["required"] = ["statement"]
    paths = {
        "/api/run": _operation("run", "Run the rules on some facts", run, _all_of("Result", "Remarks")),
        "/api/next": _operation("next", "Get the next question", _request(answers=_ref("Answers")), _step()),
        "/api/explain": _operation("explain", "Explain a statement", explain, _explanation()),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": site.title, "version": site.rulebase.fingerprint},
        "servers": [{"url": ".."}],  # relative to this document, so that it holds under any prefix
        "paths": paths,
        "components": {"schemas": _requests(site) | _replies()},
    }


def _operation(name: str, summary: str, request: Schema, reply: Schema) -> Schema:
    responses = {"200": {"description": "Done", **_content(reply)}}
    responses |= {status: {"description": cause, **_content(_ref("Error"))} for status, cause in _ERRORS.items()}
    parameters = [] if name == "explain" else [_IDEMPOTENCY_KEY]
    operation = {"operationId": name, "summary": summary, "parameters": parameters}
    return {"post": operation | {"requestBody": _content(request), "responses": responses}}


def _request(**own: Schema) -> Schema:
    names = {"anyOf": [_TEXT, _list(_TEXT)]}
    shared = {
        "facts": _ref("Facts"),
        "relations": _about({"type": "object", "additionalProperties": {"type": "array"}}, "Rows, by name"),
        "goals": _about(names, "In place of the server's"),
        "strategy": _about(names, "In place of the server's"),
    }
    return {"type": "object", "properties": shared | own, "additionalProperties": False}


def _requests(site: Site) -> dict[str, Schema]:
    attributes = site.rulebase.program.vocabulary.attributes.values()
    inputs = {each.name: _input(each) for each in attributes if None in each.wording and not each.arity}
    answer = _about({"type": [*_SCALAR["type"], "null"]}, "Such as `dim CF 0.6`; null for don't know")
    pair = {"type": "array", "prefixItems": [_TEXT, answer], "minItems": 2, "maxItems": 2}
    by_key = {"type": "object", "additionalProperties": answer, "maxProperties": MOST_ANSWERS}
    return {
        "Facts": {
            "description": "An object of inputs or a nested record; text with a statement a line; or a list of those",
            "anyOf": [{"type": "object", "properties": inputs}, _TEXT, {"type": "array"}],
        },
        "Answers": _about({"anyOf": [by_key, _list(pair)]}, "Every answer so far, by its question's key"),
    }


def _input(attribute: Attribute) -> Schema:
    uncertain = _about({"type": ["array", "object", "null"]}, "[value, certainty], several values, or unknown")
    return _about({"anyOf": [_plain_value(attribute), uncertain]}, attribute.wording[None][0])


def _plain_value(attribute: Attribute) -> Schema:
    kind = attribute.kind or (Kind.NUMBER if attribute.numeric else Kind.VALUE if attribute.has_values else Kind.YES_NO)
    match kind:
        case Kind.YES_NO:
            return dict(_FLAG)
        case Kind.NUMBER:
            return {**_NUMBER, **dict(zip(("minimum", "maximum"), attribute.range or (), strict=False))}
        case Kind.ONE_OF | Kind.ANY_OF:
            return {"enum": list(map(to_json, attribute.options))}
        case Kind.DATE:
            return _about(_TEXT, "An ISO date, with or without a time")
        case Kind.TEXT | Kind.OTHER | Kind.VALUE | Kind.LIST:
            return dict(_SCALAR)
        case _:
            assert_never(kind)


def _step() -> Schema:
    form = _object(title=_TEXT, questions=_list(_ref("Question")))
    step = _object(
        question=_or_null({"allOf": [_ref("Question"), _object(why=_ref("Explanation"))]}),
        form=_about(_or_null(form), "The questions that are asked together with this one"),
        asked=_about(_list(_TEXT), "The keys of the answers that came up"),
        unused=_about(_list(_TEXT), "The keys of the answers that did not"),
        result=_about(_or_null(_ref("Result")), "Once no question is left"),
    )
    return {"allOf": [step, _ref("Remarks")]}


def _explanation() -> Schema:
    remedy = _object(changes=_list({"type": "object"}), cf=_CERTAINTY, answers={"type": "object"})
    own = _object(
        cf=_CERTAINTY,
        summary=_about(_list(_TEXT), "A few plain sentences"),
        text=_about(_TEXT, "The full working"),
        remedies=_about(_or_null(_object(goal=_TEXT, found=_list(remedy))), "If the statement is not believed"),
    )
    return {"allOf": [own, _ref("Explanation"), _ref("Remarks")]}


def _replies() -> dict[str, Schema]:
    message, texts = _object(message=_TEXT, hint=_TEXT), _list(_TEXT)
    result = _object(
        facts=_list(_object(attribute=_TEXT, args=_list(_SCALAR), value=_SCALAR, cf=_CERTAINTY, given=_FLAG)),
        conclusions=_list(_object(statement=_TEXT, cf=_CERTAINTY, word=_TEXT, advice=texts)),
        output=_about(texts, "What DO PRINT wrote"),
        contradictions=_list(_object(message=_TEXT)),
        caveats=texts,
    )
    result["properties"] |= {"fired": _about(_list({"type": "object"}), "With `trace`")}
    return {
        "Result": result,
        "Question": _object(
            key=_about(_TEXT, "Send the answer under this"),
            term=_TEXT,
            text=_TEXT,
            kind={"enum": list(Kind)},
            options=_list(_SCALAR),
            labels=_about(texts, "What people read for each option"),
            range=_or_null(_list(_SCALAR)),
            required=_FLAG,
        ),
        "Explanation": _object(sections=_list(_ref("Step"))),
        "Step": _object(kind=_TEXT, text=_TEXT, cf=_or_null(_NUMBER), notes=texts, children=_list(_ref("Step"))),
        "Remarks": _object(
            fingerprint=_about(_TEXT, "A hash of the rules and their tables"),
            warnings=_about(_list(message), "Facts and answer keys that look misspelt"),
        ),
        "Error": _object(error=message),
    }


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def _all_of(*names: str) -> Schema:
    return {"allOf": [_ref(name) for name in names]}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _about(schema: Schema, description: str) -> Schema:
    return schema | {"description": description}


def _content(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}
