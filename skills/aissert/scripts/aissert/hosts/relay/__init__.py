"""`--backend host`: the conversation's own subagents answer, through the run's mailbox."""
