"""`--backend openai` and `--backend anthropic`: model APIs over HTTP."""
