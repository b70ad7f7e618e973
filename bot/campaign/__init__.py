"""The command pipeline: authorize, apply the rules, commit, and build a report for each audience."""
