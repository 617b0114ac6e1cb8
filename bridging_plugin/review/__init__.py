"""A second opinion: each link becomes a multiple-choice question for a language model."""
