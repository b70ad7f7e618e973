"""Reading the rolls in a dice bot's message. Each bot has a parser module, and `results` combines their output."""
