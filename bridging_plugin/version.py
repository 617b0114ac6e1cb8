"""The package's version, in a module of its own so that the build can read it without imports."""

VERSION = "0.2.0"
