"""A second opinion: unsure links and pronouns become questions for a language model."""
