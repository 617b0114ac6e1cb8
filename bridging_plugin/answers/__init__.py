"""What is made from an annotated document for its readers: names, explicit text and pairs."""
