"""Focused crawling: how relevant a page is, and which link promises the next one."""

import os

# Both libraries report to their makers by default, and read these variables when first imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
