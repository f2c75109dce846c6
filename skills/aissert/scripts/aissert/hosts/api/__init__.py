"""`--backend openai`, `anthropic` and `typesafe`: model APIs over HTTP."""
