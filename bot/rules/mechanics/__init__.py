"""Rule components and functions shared by several rulesets."""
