import os

# Some OVOS plugins import onnxruntime, which would report to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
