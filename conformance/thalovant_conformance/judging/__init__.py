"""From clauses, outcomes and ledgers to verdicts. It runs nothing, and imports no OVOS."""
