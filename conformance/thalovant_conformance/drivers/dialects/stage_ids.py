"""The ids of the pipeline plugins in a test's usual pipeline. It imports no OVOS."""

STOP = "ovos-stop-pipeline-plugin"
CONVERSE = "ovos-converse-pipeline-plugin"
FALLBACK = "ovos-fallback-pipeline-plugin"
PADACIOSO = "ovos-padacioso-pipeline-plugin"
