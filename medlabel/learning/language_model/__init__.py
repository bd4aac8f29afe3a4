"""A language model behind the OpenAI chat-completions protocol, as a reader of statements and spans."""
