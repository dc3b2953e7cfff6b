"""An offline explorer of bug cases. Its public surface is the command line; every module is internal."""

__version__ = "0.1.0"
