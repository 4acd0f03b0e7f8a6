"""The statistics: arrays in, frozen dataclasses out, and no knowledge of HTTP."""
