"""From a replay, a script and settings to a plan, and from the plan to a film."""
