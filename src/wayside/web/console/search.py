"""The search page. Its address holds the whole search, and never the purpose."""

from dataclasses import dataclass
from datetime import timedelta

import msgspec
from starlette.responses import Response
from starlette.routing import Route

from wayside.query.request import Answer, Facet, Search
from wayside.web.console.display import url
from wayside.web.console.pages import Visit, page, refusable
from wayside.web.console.ranges import ALL_TIME, PRESETS, Range
from wayside.web.console.rendering import is_partial, render

PAGE_ROWS = 50

_FILTERS = {
    "checkpoint": "Checkpoint: {}",
    "camera": "Camera: {}",
    "district": "District: {}",
    "vehicle_class": "Class: {}",
    "min_speed": "{} km/h or faster",
    "max_speed": "{} km/h or slower",
    "min_confidence": "Confidence {} or more",
    "max_confidence": "Confidence {} or less",
}
_FIELDS = ("plate", "fuzzy", "group", "stats", *_FILTERS)
_FACETS: dict[Facet, str] = {
    "district": "District",
    "vehicle_class": "Class",
    "checkpoint": "Checkpoint",
}
_FACET_VALUES_SHOWN = 10
_CLASS_FACET_SPAN = timedelta(days=8)
"""Classes have no stored totals, so without a plate they are counted only over a short range."""

Form = dict[str, list[str]]


@dataclass(frozen=True)
class Choice:
    """A link that narrows or widens the search."""

    label: str
    link: str | None
    count: int = 0


@page
def _search(visit: Visit) -> Response:
    given = visit.request.query_params.getlist
    form = {name: values for name in _FIELDS if (values := [v for v in given(name) if v.strip()])}
    if is_partial(visit.request):
        span = Range.asked(visit) or ALL_TIME
        answer = visit.desk.search(_search_of(visit, form, span))
        more = _more(form, span, answer)
        return render(visit.request, "search_rows.html", answer=answer, form=form, more=more)

    span, found = ALL_TIME, None
    with refusable() as refusal:
        span = Range.asked(visit) or (ALL_TIME if "plate" in form else Range.latest(visit, "1h"))
        found = visit.desk.search(_summarised(_search_of(visit, form, span), span))
    address = form | {name: [value] for name, value in span.fields.items()}
    return render(
        visit.request,
        "search.html",
        refusal.status,
        problem=refusal.message,
        form=form,
        address=address,
        span=span,
        presets=PRESETS,
        districts=sorted({place["district"] for place in visit.city.checkpoints} - {None}),
        filters=_filters(address, visit.names),
        answer=found,
        facets=_facets(found, address, visit.names) if found else [],
        more=_more(form, span, found) if found else None,
    )


def _search_of(visit: Visit, form: Form, span: Range) -> Search:
    pairs = [(name, value) for name, values in form.items() for value in values]
    search = Search.from_parameters([*pairs, *span.bounds.items()])
    return msgspec.structs.replace(
        search,
        stats=False if is_partial(visit.request) else search.stats,
        limit=PAGE_ROWS,
        cursor=visit.asked("cursor") or None,
        purpose=visit.purpose,
    )


def _summarised(search: Search, span: Range) -> Search:
    narrow = search.plate or span.length <= _CLASS_FACET_SPAN
    facets = [name for name in _FACETS if narrow or name != "vehicle_class"]
    return msgspec.structs.replace(search, facet=facets)


def _more(form: Form, span: Range, answer: Answer) -> str | None:
    bounds = span.bounds or {"range": "all"}
    return url("/search", form, **bounds, cursor=answer.next) if answer.next else None


def _filters(address: Form, names: dict[str, str]) -> list[Choice]:
    """Each filter in force, with the link that lifts it."""
    return [
        Choice(
            wording.format(_label(name, value, names)),
            url("/search", address | {name: [v for v in address[name] if v != value]}),
        )
        for name, wording in _FILTERS.items()
        for value in address.get(name, [])
    ]


def _facets(
    answer: Answer, address: Form, names: dict[str, str]
) -> list[tuple[str, list[Choice], int]]:
    """Each facet's title, its commonest values, and how many others there are."""
    facets = []
    for name, title in _FACETS.items():
        values = answer.facets.get(name, [])
        choices = [
            Choice(
                _label(name, value["value"], names),
                value["value"] and url("/search", address | {name: [value["value"]]}),
                value["count"],
            )
            for value in values[:_FACET_VALUES_SHOWN]
        ]
        if any(choice.link for choice in choices):
            facets.append((title, choices, len(values) - len(choices)))
    return facets


def _label(field: str, value: str | None, names: dict[str, str]) -> str:
    if value is None:
        return "Not given"
    return names.get(value, value) if field == "checkpoint" else value


ROUTES = [Route("/search", _search)]
