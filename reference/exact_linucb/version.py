"""The release, as the package metadata and every report give it."""

VERSION = "0.2.0"
