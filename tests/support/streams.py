"""Edits that break a scripted model's stream, in the ways in which real ones break."""

from dataclasses import replace

from aissert.hosts.scripted.turns import Turn

OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
FAILED = {
    "type": "response.failed",
    "response": {"id": "r", "error": {"code": "server_error", "message": "An error occurred."}},
}


def cut(kept, *more, dropped=False):
    """Keeps that many events, counted from the end if negative, and adds `more`."""

    def edit(response):
        if response.body is not None:  # the host asked again without streaming
            return replace(response, dropped=True)
        return replace(response, events=(*response.events[:kept], *more), dropped=dropped)

    return edit


def stopped(reason):
    """The whole of a Messages reply, with this stop reason."""

    def edit(response):
        if response.body is not None:
            return replace(response, body={**response.body, "stop_reason": reason})
        *blocks, delta, stop = response.events
        return replace(
            response, events=(*blocks, {**delta, "delta": {"stop_reason": reason}}, stop)
        )

    return edit


def in_pieces(*texts):
    """A text reply becomes one block, or one item, for each of these."""

    def edit(response):
        if response.body is not None:
            blocks = [{"type": "text", "text": text} for text in texts]
            return replace(response, body={**response.body, "content": blocks})
        first, *_ = events = response.events
        if "item" in first:
            contents = ([{"type": "output_text", "text": text}] for text in texts)
            items = ({**first, "item": {**first["item"], "content": c}} for c in contents)
            return replace(response, events=(*items, events[-1]))
        start, delta, stop = events[1:4]
        blocks = (
            {**event, "index": index}
            for index, text in enumerate(texts)
            for event in (start, {**delta, "delta": {"type": "text_delta", "text": text}}, stop)
        )
        return replace(response, events=(first, *blocks, *events[-2:]))

    return edit


def in_turn(*turns):
    """Answers each request with the next of these, and then with the last for good."""
    left = [Turn(turn) if isinstance(turn, str) else turn for turn in turns]
    return lambda request: left.pop(0) if left[1:] else left[0]
