"""Decides whether what a chat API sent is a whole answer to the whole prompt."""

from __future__ import annotations

from dataclasses import dataclass

from ...core.attempt import AttemptFailed, CutOff
from ...core.request import Reply, Request, Usage
from ...core.secrets import excerpt
from .thinking import answer_in
from .tokens import was_cut

# Besides the two vendors' own words, those of Together, TGI, Cohere and Bedrock behind a gateway.
_NORMAL = {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "finish"}
_AT_THE_LIMIT = {
    *("length", "max_tokens", "max_output_tokens"),
    *("model_length", "model_context_window_exceeded"),
}


@dataclass(frozen=True)
class Completion:
    """A reply in terms of no one API. `ending` is empty if the server does not say how it ended.

    `cached_tokens` are those of the prompt that `usage` may leave out.
    """

    text: str
    reasoning: str
    ending: str
    model: str | None
    usage: Usage
    cached_tokens: int = 0


def accepted(completion: Completion, request: Request, max_tokens: int | None) -> Reply:
    """The answer without its reasoning. Raises for anything that is not known to be whole."""
    usage, ending = completion.usage, completion.ending.lower()
    _refuse_cut_prompt(completion, request)
    used_all = max_tokens is not None and (usage.output_tokens or 0) >= max_tokens
    if ending in _AT_THE_LIMIT or (used_all and not ending):
        mend = "Raise --max-tokens, or the server's context length."
        raise CutOff(f"the reply was cut off. {mend}", usage=usage)
    if ending and ending not in _NORMAL:
        cause = f'the reply ended with "{excerpt(completion.ending)}", which is not a normal end.'
        raise AttemptFailed(f"{cause} Check the server, or try another model.", usage=usage)
    text = answer_in(completion.text, completion.reasoning, request)
    if not text.strip():
        raise AttemptFailed("the reply was empty.", usage=usage)
    return Reply(text, completion.model, usage)


def _refuse_cut_prompt(completion: Completion, request: Request) -> None:
    """Ollama drops what does not fit its context, and only its count of tokens shows that."""
    if not completion.usage.input_tokens:
        return
    read = completion.usage.input_tokens + completion.cached_tokens
    if was_cut(f"{request.system} {request.prompt}", read):
        raise AttemptFailed(
            f"the server cut the prompt: it read {read} tokens, too few for the text. Raise its "
            "context length; for Ollama, set OLLAMA_CONTEXT_LENGTH and restart it.",
            usage=completion.usage,
        )
