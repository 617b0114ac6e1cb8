"""Facts about words: tokens, sentences, heads, speakers, headings, spelling and language."""
