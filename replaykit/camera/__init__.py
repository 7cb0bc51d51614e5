"""Camera scripts: from YAML to a camera at any film time."""
