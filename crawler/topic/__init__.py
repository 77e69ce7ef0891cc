"""Topic crawls: rate how relevant each page is, and how likely each link is to lead to one."""

import os

# Both libraries report to their makers by default, and read these variables when first imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
