"""Plans, answers and scores a golden set in this process, with no folder and no backend."""

import json
from dataclasses import replace
from fractions import Fraction
from itertools import count

from aissert.core.request import ModelRef, Reply, Request, Slot, Usage
from aissert.formats.fields import Diagnostics, Fields
from aissert.formats.jsonfile import parse_json
from aissert.grading.conversation import played
from aissert.grading.grader import with_requests
from aissert.grading.items import Grounding
from aissert.grading.prompts import JUDGES, Judges
from aissert.grading.simulated_user import review_move
from aissert.grading.verdicts import review_reply
from aissert.runs import attempts
from aissert.runs.exchange import ACCEPTED, REJECTED, Call, Exchange
from aissert.suites.golden.items import ItemDefaults, parse_item
from aissert.suites.golden.score import score
from aissert.suites.golden.spec import EVAL, Spec
from support import model

MODEL = ModelRef("scripted")
_CLOCK = count()


def answered(request, text, evidence=None):
    used = Usage(10, 1, 0.25)
    call = Call(request.slot, "", ACCEPTED, text, None, None, used, 2.0, next(_CLOCK), (), evidence)
    return Exchange(request, call, [call])


class _Judge:
    def __init__(self, reply):
        self.reply, self.run_checks = reply, None

    def review(self, request, text):
        return (review_move if request.role == "user" else review_reply)(request, text)

    def call(self, request, timeout):
        return Reply(self.reply(request), usage=Usage(10, 1, 0.25))


def misquoting(role, fact):
    """A judge, or an extractor, that says yes to that fact with a quote not in the text."""

    def reply(request):
        data = json.loads(model.answer(request.role, request.payload))
        texts = {f["id"]: f["text"] for f in request.payload.get("facts", ())}
        for entry in data.get("verdicts") or data.get("facts", ()):
            if request.role == role and fact == entry.get("text", texts.get(entry.get("id"))):
                yes = {"verdict": model.WORDS[role][0]} if "verdict" in entry else {}
                entry.update(yes, quotes=["not there"])
        return json.dumps(data)

    return reply


def scored(*cases, judge=None, gates=(), grounding=(), skill=(), **settings):
    """Each case is an item and then its outputs. An output may be a pair, with its evidence.

    For a conversation it is a list, with one such for each turn.
    """

    backend = _Judge(judge or (lambda request: model.answer(request.role, request.payload)))

    answers = []

    def ask(request):
        if request.role in ("target", "oracle"):
            output = answers[request.slot.repeat] if request.role == "target" else ""
            return answered(request, *(output if isinstance(output, tuple) else (output,)))
        calls = []
        while not calls or calls[-1].status == REJECTED:
            calls.append(attempts.make(attempts.prepare(request, calls), backend, backend, 1).call)
        calls[-1] = replace(calls[-1], seconds=2.0)
        return Exchange(request, calls[-1], calls)

    items, diagnostics = [], Diagnostics()
    grounding = Grounding(tuple(grounding), every_item=True) if grounding else Grounding()
    for name, (data, *_) in zip("abcdefghij", cases):
        fields = Fields(parse_json(json.dumps({"id": name, **data}), name), name, diagnostics)
        items.append(parse_item(fields, ItemDefaults(grounding=grounding)))
    diagnostics.raise_all()
    hashes = {"items": {item.id: item.hash for item in items}, "prompts": "same"}
    thresholds = {name: Fraction(str(value)) for name, value in dict(gates).items()}
    spec = Spec(EVAL, MODEL, MODEL, None, hashes, items=tuple(items), thresholds=thresholds)
    spec = replace(spec, iterations=len(cases[0]) - 1, **settings)
    judges, exchanges = Judges(MODEL, dict.fromkeys(JUDGES, ""), dict(skill)), []
    for item, (_, *outputs) in zip(items, cases):
        for number, output in enumerate(outputs, 1):
            answers[:] = output if isinstance(output, list) else [output]
            first = Request(Slot(item.id, number, "target"), MODEL, {"input": item.snapshot})
            trial = played(item, first, judges, ask)
            exchanges += with_requests(trial, spec.graders, judges, ask).exchanges
    return score(spec, exchanges)
