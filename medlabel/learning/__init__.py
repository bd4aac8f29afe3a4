"""The models, and how they learn."""

import os

# These libraries report to their makers unless told otherwise before they load, and only this package loads them.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# transformers would ask the hub to convert an old checkpoint.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
