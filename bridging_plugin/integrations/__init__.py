"""The resolver inside other systems: spaCy, an HTTP service and a Ray cluster."""
