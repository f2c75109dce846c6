"""Another tool's cases as the drafts of a set: their ids, and what to say of the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.files import shown
from ...formats.fields import Diagnostics
from ...grading.replies import brief
from ...suites.cases.draft import Draft, as_text, quoted
from ...suites.cases.names import Names, slug
from ...suites.cases.source import CaseSource, left_to_trigger, spare_keys


def drafts_of(source: CaseSource, names: Names, diagnostics: Diagnostics) -> list[Draft]:
    """The cases in which the skill may run, under ids from `names`."""
    _name(source.drafts, slug(source.path.stem) or "case", names)
    drafts = [draft for draft in source.drafts if draft.fires is not False]
    if decoys := [draft for draft in source.drafts if draft.fires is False]:
        diagnostics.warnings.append(left_to_trigger(source, decoys))
    diagnostics.warnings += _warnings(source, drafts)
    return drafts


def _name(drafts: Sequence[Draft], stem: str, names: Names) -> None:
    for number, draft in enumerate(drafts, 1):
        given = draft.id
        draft.id = names.take(slug(given) or f"{stem}-{number:03}")
        if given not in ("", draft.id, draft.key):
            draft.notes["original_id"] = given
            draft.problems.append(f"the id {quoted(given)} is taken, or is no safe file name.")


def _warnings(source: CaseSource, drafts: Sequence[Draft]) -> Iterator[str]:
    where, firsts = shown(source.path), dict[str, Draft]()
    for key, value in source.extras.items():
        yield f"{where}: {key}: {quoted(value)} has no place in a golden set, and is left out."
    for draft in drafts:
        content = as_text({**draft.to_json(), "id": "", "notes": ""})
        if (first := firsts.setdefault(content, draft)) is not draft:
            yield f"{draft.place}: repeats {first.id}, which would count twice. Delete {draft.id}."
        yield from (f"{draft.place}, now {draft.id}: {problem}" for problem in draft.problems)
        if tools := draft.wanted_tools:
            yield (
                f"{draft.place}, now {draft.id}: allowed_tools: {quoted(tools)} is not granted by "
                'an import. List under "tools" those that the skill may use.'
            )
    for key, values in spare_keys(drafts):
        yield f"{where}: {key}: is not scored, and is kept in the items' notes: {values}"


def unanswered(drafts: Sequence[Draft]) -> str:
    """Names the drafts that hold nothing but an input, and the likely reason; blank if none."""
    empty = [draft for draft in drafts if draft.is_empty]
    if not empty:
        return ""
    cause = f"these cases have no answer and nothing to score: {brief([d.id for d in empty])}."
    spare = dict.fromkeys(key for draft in empty for key in draft.extras)
    if any(draft.fires for draft in empty):
        return f"{cause} A set of queries and should_trigger is for `aissert trigger`."
    if spare and len(empty) == len(drafts):
        names = " or ".join(map(quoted, spare))
        return f"{cause} If {names} holds good answers, name it with --answer-column."
    return cause
